//! Resolves `$ref` for the `sep` profile, so that moving a subschema into `$defs` keeps the digest.
#![allow(clippy::indexing_slicing, reason = "every index is that of a node, and each vector has one entry per node")]

use super::reference_graph::{Graph, ROOT};
use super::resolved::{Members, Resolved};
use crate::base::json::{Json, MAX_DEPTH, Writer};
use crate::definitions::schema::{DEFINITION_CONTAINERS, Holds, holds};
use crate::{Code, Error, Result};

const MAX_OPEN_REFERENCES: usize = 100;
const MAX_EXPANSION: usize = 16 << 20;
/// The nesting level of the input schema. The tool around it is level 1.
const ROOT_LEVEL: usize = 2;
/// Siblings of a `$ref` that only annotate, and so mean the same inside the target.
const MERGEABLE: [&str; 9] =
    ["$comment", "$schema", "default", "deprecated", "description", "examples", "readOnly", "title", "writeOnly"];

/// The preimage of an input schema, or `None` if it has no reference and stays as it is.
pub(super) fn resolve<'s>(schema: &'s Json<'s>) -> Result<Option<Resolved<'s>>> {
    let Some(graph) = Graph::build(schema)? else { return Ok(None) };
    let count = graph.nodes.len();
    let mut resolver = Resolver {
        graph: &graph,
        done: vec![None; count],
        numbers: vec![None; count],
        numbered: Vec::new(),
        open: 0,
        most_open: 0,
        scratch: Writer::default(),
    };
    let mut root = resolver.schema(ROOT, ROOT_LEVEL)?;
    let mut recursive = Vec::new();
    while let Some(&target) = resolver.numbered.get(recursive.len()) {
        recursive.push(resolver.schema(target, ROOT_LEVEL + 2)?);
    }
    if !recursive.is_empty() {
        root = root.extended(vec![("$recursive", Resolved::array(recursive))], &mut resolver.scratch);
    }
    check_level(root.depth() + 1)?;
    if root.size() > MAX_EXPANSION {
        return Err(Error::new(Code::ExpansionTooLarge, "The references expand to more than 16 MiB"));
    }
    Ok(Some(root))
}

fn check_level(level: usize) -> Result<()> {
    if level > MAX_DEPTH {
        return Err(Error::new(
            Code::TooDeep,
            format!("With its references resolved, the tool nests more than {MAX_DEPTH} levels deep"),
        ));
    }
    Ok(())
}

struct Resolver<'g, 's> {
    graph: &'g Graph<'s>,
    /// Each node's result, and how many references were open at once inside it. Without this cache, following
    /// references can take exponential time.
    done: Vec<Option<(Resolved<'s>, usize)>>,
    numbers: Vec<Option<usize>>,
    numbered: Vec<usize>,
    open: usize,
    most_open: usize,
    scratch: Writer<'static>,
}

impl<'s> Resolver<'_, 's> {
    /// Resolves one schema. `level` is a lower bound on how deep the result will be nested. It only limits the
    /// recursion; the exact depth is checked at the end.
    fn schema(&mut self, node: usize, level: usize) -> Result<Resolved<'s>> {
        if let Some((resolved, opens)) = self.done[node].clone() {
            self.note_open(self.open + opens)?;
            return Ok(resolved);
        }
        let outer_most_open = std::mem::replace(&mut self.most_open, self.open);
        let resolved = self.first_meeting(node, level)?;
        self.done[node] = Some((resolved.clone(), self.most_open - self.open));
        self.most_open = self.most_open.max(outer_most_open);
        Ok(resolved)
    }

    fn note_open(&mut self, count: usize) -> Result<()> {
        self.most_open = self.most_open.max(count);
        if count > MAX_OPEN_REFERENCES {
            return Err(Error::new(
                Code::TooDeep,
                format!("More than {MAX_OPEN_REFERENCES} references lead through one another"),
            ));
        }
        Ok(())
    }

    fn first_meeting(&mut self, node: usize, level: usize) -> Result<Resolved<'s>> {
        let schema = self.graph.nodes[node].schema;
        if schema.as_object().is_none() {
            return Ok(Resolved::data(schema, &mut self.scratch));
        }
        let added = match self.graph.nodes[node].target {
            None => None,
            Some(ROOT) => Some(("$ref", Resolved::text("#".to_owned()))),
            Some(target) if self.graph.nodes[target].recursive => {
                Some(("$ref", Resolved::text(format!("#/$recursive/{}", self.number(target)))))
            }
            Some(target) => return self.inline(node, target, level),
        };
        check_level(level)?;
        let mut members = self.siblings(node, level)?;
        members.extend(added);
        Ok(Resolved::object(members, &mut self.scratch))
    }

    fn number(&mut self, target: usize) -> usize {
        *self.numbers[target].get_or_insert_with(|| {
            self.numbered.push(target);
            self.numbered.len() - 1
        })
    }

    fn inline(&mut self, node: usize, target: usize, level: usize) -> Result<Resolved<'s>> {
        self.open += 1;
        self.note_open(self.open)?;
        let target = self.schema(target, level)?;
        self.open -= 1;

        let mut siblings = self.siblings(node, level)?;
        let reference = self.graph.nodes[node].schema;
        let agrees = |name: &str| {
            MERGEABLE.contains(&name) && target.data_member(name).is_none_or(|theirs| theirs == reference.at(name))
        };
        if siblings.is_empty() || (target.is_object() && siblings.iter().all(|(name, _)| agrees(name))) {
            siblings.retain(|(name, _)| target.data_member(name).is_none());
            return Ok(target.extended(siblings, &mut self.scratch));
        }
        siblings.push(("$inlined", target));
        Ok(Resolved::object(siblings, &mut self.scratch))
    }

    /// The resolved members of a schema object, but for a `$ref` that is a reference.
    fn siblings(&mut self, node: usize, level: usize) -> Result<Members<'s>> {
        let graph = self.graph;
        let mut members = Vec::new();
        for (keyword, value) in graph.nodes[node].schema.members() {
            let resolved = match holds(keyword, value) {
                Holds::Data if keyword == "$ref" && graph.nodes[node].target.is_some() => continue,
                Holds::Data | Holds::One => self.value(value, level + 1)?,
                Holds::List => Resolved::array(
                    value.items().iter().map(|item| self.value(item, level + 2)).collect::<Result<_>>()?,
                ),
                Holds::Map => {
                    let drops_used = node == ROOT && DEFINITION_CONTAINERS.contains(&keyword);
                    let is_dropped =
                        |entry| drops_used && graph.node_of(entry).is_some_and(|entry| graph.nodes[entry].used);
                    let kept = value.members().filter(|(_, entry)| !is_dropped(entry));
                    let entries: Members<'s> =
                        kept.map(|(name, entry)| Ok((name, self.value(entry, level + 2)?))).collect::<Result<_>>()?;
                    if drops_used && entries.is_empty() {
                        continue;
                    }
                    Resolved::object(entries, &mut self.scratch)
                }
            };
            members.push((keyword, resolved));
        }
        Ok(members)
    }

    fn value(&mut self, value: &'s Json<'s>, level: usize) -> Result<Resolved<'s>> {
        match value.as_object().and_then(|_| self.graph.node_of(value)) {
            Some(node) => {
                // The parent holds this value, so the parent's own level must fit.
                check_level(level - 1)?;
                self.schema(node, level)
            }
            None => Ok(Resolved::data(value, &mut self.scratch)),
        }
    }
}
