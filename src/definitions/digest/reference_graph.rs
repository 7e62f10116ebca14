//! Checks the references of a schema, and works out which targets are used and which are recursive.
#![allow(clippy::indexing_slicing, reason = "every index is that of a node, and each vector has one entry per node")]

use std::collections::HashMap;
use std::ptr;

use crate::base::hidden::quote;
use crate::base::json::{Json, pointer};
use crate::definitions::schema::{DEFINITION_CONTAINERS, each_subschema};
use crate::{Code, Error, Result};

pub(super) const ROOT: usize = 0;
const UNSUPPORTED_KEYWORDS: [&str; 4] = ["$dynamicRef", "$recursiveRef", "$inlined", "$recursive"];

/// One node for each schema position.
pub(super) struct Graph<'s> {
    pub nodes: Vec<Node<'s>>,
    by_address: HashMap<*const Json<'s>, usize>,
}

pub(super) struct Node<'s> {
    pub schema: &'s Json<'s>,
    /// Where this schema's `$ref` leads.
    pub target: Option<usize>,
    /// A target that reaches itself.
    pub recursive: bool,
    /// A target that the root reaches without looking into its definitions.
    pub used: bool,
    /// The subschemas, then the target unless it is the root.
    edges: Vec<usize>,
}

impl<'s> Graph<'s> {
    /// `None` if the schema has no reference.
    pub fn build(root: &'s Json<'s>) -> Result<Option<Self>> {
        if !needs_checking(root) {
            return Ok(None);
        }
        let mut graph = Self { nodes: Vec::new(), by_address: HashMap::new() };
        graph.add(root);
        graph.link()?;
        graph.mark_recursive();
        graph.mark_used();
        Ok(Some(graph))
    }

    /// The node of a value at a schema position.
    pub fn node_of(&self, value: &Json<'s>) -> Option<usize> {
        self.by_address.get(&ptr::from_ref(value)).copied()
    }

    fn add(&mut self, schema: &'s Json<'s>) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Node { schema, target: None, recursive: false, used: false, edges: Vec::new() });
        self.by_address.insert(schema, index);
        for (keyword, value) in schema.members() {
            each_subschema(keyword, value, |subschema| {
                let child = self.add(subschema);
                self.nodes[index].edges.push(child);
            });
        }
        index
    }

    /// Finds each reference's target. Of several faults, the kind that is checked first here wins.
    fn link(&mut self) -> Result<()> {
        let references: Vec<(usize, &str)> = self
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Some((index, node.schema.at("$ref").as_str()?)))
            .collect();
        if let Some((index, text)) = references.iter().find(|(_, text)| !text.starts_with('#')) {
            return Err(self.fault(
                *index,
                Code::ExternalRef,
                format!("The reference {} leaves the schema", quote(text)),
            ));
        }
        let decoded: Vec<Option<String>> = references.iter().map(|(_, text)| percent_decode(&text[1..])).collect();
        for ((index, text), path) in references.iter().zip(&decoded) {
            if path.as_ref().is_some_and(|path| !path.is_empty() && !path.starts_with('/')) {
                return Err(self.fault(
                    *index,
                    Code::UnsupportedRef,
                    format!("The reference {} names an anchor", quote(text)),
                ));
            }
        }
        for (index, node) in self.nodes.iter().enumerate() {
            let nested_id = (index != ROOT && !references.is_empty()).then_some("$id");
            if let Some(keyword) =
                UNSUPPORTED_KEYWORDS.into_iter().chain(nested_id).find(|name| node.schema.get(name).is_some())
            {
                return Err(self.fault(
                    index,
                    Code::UnsupportedRef,
                    format!("References cannot be resolved around {keyword}"),
                ));
            }
        }
        for ((index, text), path) in references.into_iter().zip(decoded) {
            let target = path.and_then(|path| self.node_of(pointer::follow(self.nodes[ROOT].schema, &path)?));
            let problem = || format!("The reference {} leads to no schema", quote(text));
            let target = target.ok_or_else(|| self.fault(index, Code::DanglingRef, problem()))?;
            self.nodes[index].target = Some(target);
            self.nodes[index].edges.extend((target != ROOT).then_some(target));
        }
        Ok(())
    }

    fn fault(&self, index: usize, code: Code, problem: String) -> Error {
        let schema = ptr::from_ref(self.nodes[index].schema).addr();
        let place = pointer::find(self.nodes[ROOT].schema, &|value| ptr::from_ref(value).addr() == schema);
        Error::new(code, problem).at(place.unwrap_or_default())
    }

    /// A target reaches itself exactly when a reference to it lies in its own strongly connected component.
    fn mark_recursive(&mut self) {
        let component = self.components();
        for index in 0..self.nodes.len() {
            if let Some(target) = self.nodes[index].target.filter(|target| *target != ROOT) {
                self.nodes[target].recursive |= component[index] == component[target];
            }
        }
    }

    /// Tarjan's algorithm, with its own stack since a chain of references can be as long as the input.
    fn components(&self) -> Vec<usize> {
        const NONE: usize = usize::MAX;
        let mut order = vec![NONE; self.nodes.len()];
        let mut low = order.clone();
        let mut component = order.clone();
        let mut unassigned = Vec::new();
        let mut visited = 0;
        let mut path = vec![(ROOT, 0)];
        while let Some((node, edge)) = path.pop() {
            if edge == 0 {
                (order[node], low[node]) = (visited, visited);
                visited += 1;
                unassigned.push(node);
            }
            if let Some(&next) = self.nodes[node].edges.get(edge) {
                path.push((node, edge + 1));
                if order[next] == NONE {
                    path.push((next, 0));
                } else if component[next] == NONE {
                    low[node] = low[node].min(order[next]);
                }
            } else if low[node] == order[node] {
                while let Some(member) = unassigned.pop() {
                    component[member] = node;
                    if member == node {
                        break;
                    }
                }
            } else if let Some(&(parent, _)) = path.last() {
                low[parent] = low[parent].min(low[node]);
            }
        }
        component
    }

    fn mark_used(&mut self) {
        let mut pending = Vec::new();
        for (keyword, value) in
            self.nodes[ROOT].schema.members().filter(|(name, _)| !DEFINITION_CONTAINERS.contains(name))
        {
            each_subschema(keyword, value, |subschema| pending.extend(self.node_of(subschema)));
        }
        let mut seen = vec![false; self.nodes.len()];
        seen[ROOT] = true;
        if let Some(target) = self.nodes[ROOT].target {
            self.nodes[target].used = true;
            pending.push(target);
        }
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            pending.extend(&self.nodes[index].edges);
            if let Some(target) = self.nodes[index].target {
                self.nodes[target].used = true;
            }
        }
    }
}

/// Whether any schema position holds a reference or a keyword that is refused. Most schemas stop here.
fn needs_checking(schema: &Json<'_>) -> bool {
    schema.members().any(|(keyword, value)| {
        let mut found = (keyword == "$ref" && value.as_str().is_some()) || UNSUPPORTED_KEYWORDS.contains(&keyword);
        each_subschema(keyword, value, |subschema| found = found || needs_checking(subschema));
        found
    })
}

/// `None` for a bad escape, or bytes that are not UTF-8.
fn percent_decode(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.extend(hex::decode(digits).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
