//! Each folder of `src/` may use only the folders above it.

use std::fs;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 6] = ["base", "definitions", "evidence", "approval", "protocol", "gateway"];

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn a_folder_uses_only_those_above_it() {
    for (level, folder) in FOLDERS.iter().enumerate() {
        for file in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for path in code.flat_map(|line| line.split("crate::").skip(1)) {
                // The crate's root re-exports from every folder, so only the error type may be taken from there.
                let names = path.strip_prefix('{').map_or_else(
                    || vec![path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()],
                    |list| list.split('}').next().unwrap().split(", ").collect(),
                );
                for name in names {
                    let is_allowed = FOLDERS[..=level].contains(&name) || ["Code", "Error", "Result"].contains(&name);
                    assert!(is_allowed, "{} uses crate::{name}", file.display());
                }
            }
        }
    }
}
