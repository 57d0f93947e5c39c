//! Imports run one way, as `docs/architecture.md` lays out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;

/// Each imports only from itself and from those after it.
const LAYERS: [&str; 9] = ["cli", "drain", "import", "dispatch", "queue", "presence", "store", "process", "model"];

/// A path from the crate's root, such as `["queue", "schedule", "claim"]`.
type ItemPath = Vec<String>;

/// What one source file refers to. Its tests are left out.
#[derive(Default)]
struct Module {
    /// Whether it is a `mod.rs`, which declares its folder's files and passes their items on.
    is_index: bool,
    uses: Vec<ItemPath>,
}

impl Module {
    fn add_uses(&mut self, mut prefix: ItemPath, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_uses(prefix, &path.tree);
            }
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_uses(prefix.clone(), tree)),
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.uses.push(prefix);
            }
            syn::UseTree::Glob(_) => self.uses.push(prefix),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_uses(Vec::new(), &item.tree);
    }

    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.first().is_some_and(|first| first.ident == "crate" || first.ident == "super") {
            self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut modules = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root) {
            let file = entry.unwrap().into_path();
            let relative = file.strip_prefix(&root).unwrap().to_str().unwrap();
            let Some(name) = relative.strip_suffix(".rs").filter(|name| !["lib", "main"].contains(name)) else {
                continue;
            };
            let mut module = Module { is_index: name.ends_with("/mod"), uses: Vec::new() };
            module.visit_file(&syn::parse_file(&fs::read_to_string(&file).unwrap()).unwrap());
            modules.insert(name.trim_end_matches("/mod").split('/').map(String::from).collect(), module);
        }
        Self(modules)
    }

    /// The file that defines what `from` calls `path`. `None` for an item of another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ItemPath> {
        let absolute = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "super" => {
                let ups = path.iter().take_while(|part| *part == "super").count();
                [&from[..from.len() - ups], &path[ups..]].concat()
            }
            _ if self.0.contains_key(&[from, &path[..1]].concat()) => [from, path].concat(),
            _ => return None,
        };
        let length = (1..=absolute.len()).rfind(|length| self.0.contains_key(&absolute[..*length]));
        let (file, item) = absolute.split_at(length.unwrap_or_else(|| panic!("{from:?} imports {path:?} from lib.rs")));
        let passed_on = self.0[file].uses.iter().find(|used| !item.is_empty() && used.last() == item.first());
        match passed_on {
            Some(used) if self.0[file].is_index => self.resolve(file, used),
            _ => Some(file.to_vec()),
        }
    }

    fn imports(&self, file: &[String]) -> BTreeSet<ItemPath> {
        self.0[file].uses.iter().filter_map(|path| self.resolve(file, path)).collect()
    }

    /// Extends `trail` until it comes back to its first file. `seen` has the files that were tried.
    fn find_cycle(&self, trail: &mut Vec<ItemPath>, seen: &mut BTreeSet<ItemPath>) -> bool {
        for next in self.imports(&trail[trail.len() - 1]) {
            if next == trail[0] {
                return true;
            }
            if !self.0[&next].is_index && seen.insert(next.clone()) {
                trail.push(next);
                if self.find_cycle(trail, seen) {
                    return true;
                }
                trail.pop();
            }
        }
        false
    }
}

fn layer(file: &[String]) -> usize {
    LAYERS.iter().position(|layer| *layer == file[0]).unwrap_or_else(|| panic!("{} is in no layer", file[0]))
}

#[test]
fn no_folder_imports_from_one_above_it() {
    let source = Crate::read();
    let mut upward = Vec::new();
    let mut count = 0;
    for file in source.0.keys() {
        for imported in source.imports(file) {
            count += 1;
            if layer(&imported) < layer(file) {
                upward.push(format!("{} imports {}", file.join("/"), imported.join("/")));
            }
        }
    }
    assert!(count > source.0.len(), "the imports were not read");
    assert_eq!(upward, [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    let source = Crate::read();
    let mut cycles = Vec::new();
    for (file, module) in &source.0 {
        let mut trail = vec![file.clone()];
        if !module.is_index && source.find_cycle(&mut trail, &mut BTreeSet::new()) {
            cycles.push(trail.iter().map(|file| file.join("/")).collect::<Vec<_>>().join(" > "));
        }
    }
    assert_eq!(cycles, [""; 0]);
}
