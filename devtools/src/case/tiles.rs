//! `tiles` and the `[tile.N]` tables: the tiles that run a case, and what differs between them.

use std::borrow::Cow;
use std::collections::HashSet;

use toml_edit::{Item, Key, Table as Toml, TableLike};

use super::document::{Node, Table, Text};
use super::{Case, ExpectedField, Field, Located, Point, Setting, parse, substitute};
use crate::error::{Error, Result, choices};

/// The key of the tables, and the parameter that stands for a tile's id.
pub(super) const TILE: &str = "tile";
pub(super) const TILES: &str = "tiles";
/// The keys of a field that say what it holds. One of them replaces all the others.
const CONTENTS: [&str; 3] = ["data", "random", "pack"];

/// What one tile of a case has for itself.
#[derive(Clone, Debug)]
pub(crate) struct TileData {
    pub(crate) id: Located<u32>,
    fields: Vec<Field>,
    state: Vec<Setting>,
    seed: u32,
    expected: Vec<ExpectedField>,
}

impl Case {
    /// The physical ids of the tiles that run it. There are none if it runs on a lone tile.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = u32> {
        self.tiles.iter().map(|tile| tile.id.value)
    }

    /// The case as each of its tiles runs it, or else itself. Only the whole has a count to meet.
    pub fn by_tile(&self) -> Vec<Cow<'_, Self>> {
        if self.tiles.is_empty() {
            return vec![Cow::Borrowed(self)];
        }
        let on = |tile: &TileData| {
            let mut case = Self {
                tiles: Default::default(),
                fields: tile.fields.clone(),
                state: tile.state.clone(),
                seed: tile.seed,
                ..self.clone()
            };
            case.launch.tile = tile.id.value;
            case.expect.fields.clone_from(&tile.expected);
            (case.expect.cycles, case.expect.budget) = (None, None);
            Cow::Owned(case)
        };
        self.tiles.iter().map(on).collect()
    }
}

/// Reads a document that has `tiles`. `read` makes a case of the document of one tile.
pub(super) fn read(
    mut document: Item,
    point: &Point,
    text: &Text,
    read: impl Fn(&Item) -> Result<Case>,
) -> Result<Case> {
    substitute::item(&mut document[TILES], point, text)?;
    let root = text.root(&document).table(parse::KEYS)?;
    check_keys(&root, &document, point)?;
    let ids = ids(&root)?;
    for own in root.read(TILE, Node::entries)?.unwrap_or_default() {
        check_own(&own, &root, &ids)?;
    }
    let mut shared = document.clone();
    if let Some(table) = shared.as_table_mut() {
        table.retain(|key, _| ![TILE, TILES].contains(&key));
    }
    let (mut first, mut tiles) = (None, Vec::new());
    for id in ids {
        let (mut item, name) = (shared.clone(), id.value.to_string());
        if let Some(own) = document.get(TILE).and_then(|all| all.get(&name)) {
            item = merged(Some(&item), own, &[]);
        }
        let case = substitute::item(&mut item, &point.with(TILE, &name), text)
            .and_then(|()| read(&item))
            .map_err(|error| on_tile(error, id.value))?;
        let model: &Case = first.get_or_insert_with(|| case.clone());
        let mut pairs = case.fields.iter().zip(&model.fields);
        if let Some((field, _)) = pairs.find(|(own, model)| own.ty != model.ty) {
            let name = &field.name.value;
            return (field.name).fail(format!("`{name}` must have the same type on every tile"));
        }
        tiles.push(TileData {
            id,
            fields: case.fields,
            state: case.state,
            seed: case.seed,
            expected: case.expect.fields,
        });
    }
    let mut case = first.expect("`tiles` is not empty");
    case.tiles = tiles.into();
    Ok(case)
}

/// Says which tile a mistake in the case has shown on.
pub(crate) fn on_tile(error: Error, tile: u32) -> Error {
    match error {
        Error::Case(error) => error.note(format!("on tile {tile}"), None).into(),
        error => error,
    }
}

fn ids(root: &Table) -> Result<Vec<Located<u32>>> {
    let node = root.get(TILES).expect("the document has the key");
    let items = node.array().filter(|items| !items.is_empty());
    let items = items.ok_or_else(|| node.wrong("a list of physical ids, such as `[0, 2]`"))?;
    let mut seen = HashSet::new();
    let id = |item: &Node| match item.integer(0..=u32::MAX)? {
        id if seen.insert(id) => Ok(item.locate(id)),
        id => item.fail(format!("tile {id} is listed twice")),
    };
    items.iter().map(id).collect()
}

/// Refuses what cannot run on several tiles, or cannot differ between them.
fn check_keys(root: &Table, document: &Item, point: &Point) -> Result<()> {
    root.forbid(&["function", "asm"], "beside `tiles`, which run a `vertex`")?;
    let inner = |key| {
        Ok::<_, Error>(Table::of(
            root.read(key, Node::entries)?.unwrap_or_default(),
        ))
    };
    inner("launch")?.forbid(&[TILE], "beside `tiles`, which give each `$TILE_ID`")?;
    inner("expect")?.forbid(
        &["reference"],
        "beside `tiles`: a reference runs alone, so give the expected values",
    )?;
    if let Some(list) = root.get("vertex").filter(|node| node.array().is_some()) {
        return list.fail("`tiles` run one vertex, and not a list");
    }
    if let (Some(node), Some(_)) = (root.get(TILES), point.get(TILE)) {
        let message = "beside `tiles`, `${tile}` is each tile's id; rename the sweep's parameter";
        return node.name().fail(message);
    }
    refuse_id(
        root,
        Some(document),
        &[TILE, "fields", "state", "seed", "expect"],
    )?;
    refuse_id(&inner("expect")?, document.get("expect"), &["fields"])
}

/// Refuses `${tile}` under all keys of a table but the `free` ones. `item` is the same table.
fn refuse_id(table: &Table, item: Option<&Item>, free: &[&str]) -> Result<()> {
    let uses_id = |(key, item): &(&str, &Item)| {
        let mut words = HashSet::new();
        substitute::words(item, &mut words);
        words.contains(TILE) && !free.contains(key)
    };
    let entries = item.and_then(Item::as_table_like);
    let Some(node) = entries.and_then(|it| table.get(it.iter().find(uses_id)?.0)) else {
        return Ok(());
    };
    let message = format!(
        "`{}` is the same for all tiles, so it cannot use `${{tile}}`",
        node.key
    );
    let cure = "only `fields`, `state`, `seed` and `expect.fields` can; code can read `$TILE_ID`";
    Err(node.error(message).help(cure).into())
}

/// Checks the table of one tile.
fn check_own(own: &Node, root: &Table, ids: &[Located<u32>]) -> Result<()> {
    if !ids.iter().any(|id| id.value.to_string() == own.key) {
        return (own.name()).fail(format!("`tiles` does not list a tile `{}`", own.key));
    }
    let table = own.table(&["fields", "state", "seed", "expect"])?;
    table.read("expect", |node| node.table(&["fields"]))?;
    let shared = root.read("fields", Node::entries)?.unwrap_or_default();
    let names = Vec::from_iter(shared.iter().map(|field| field.key));
    let fields = table.read("fields", Node::entries)?.unwrap_or_default();
    match fields.iter().find(|field| !names.contains(&field.key)) {
        None => Ok(()),
        Some(stray) => {
            let error = (stray.name()).error(format!("`[fields]` has no field `{}`", stray.key));
            Err(error.help(choices(stray.key, "fields", &names)).into())
        }
    }
}

/// What stands at `path` once a tile's own entries are laid over the shared ones. Keys and values
/// keep their places in the file.
fn merged(shared: Option<&Item>, own: &Item, path: &[&str]) -> Item {
    let is_field = matches!(path, ["fields", _, ..]);
    let is_joined = match path {
        [] | [_] | ["expect", "fields"] => true,
        [.., last] => is_field && (path.len() == 2 || !CONTENTS.contains(last)),
    };
    let Some(shared) = shared.filter(|_| is_joined) else {
        return own.clone();
    };
    let (bare_shared, bare_own) = (as_data(shared), as_data(own));
    let (shared, own) = match (shared.as_table_like(), own.as_table_like()) {
        (Some(shared), Some(own)) => (shared, own),
        (Some(shared), None) if path.len() == 2 && is_field => (shared, &bare_own as _),
        (None, Some(own)) if path.len() == 2 && is_field => (&bare_shared as _, own),
        _ => return own.clone(),
    };
    let has_contents = is_field && CONTENTS.iter().any(|key| own.contains_key(key));
    let mut table = Toml::new();
    for (key, item) in entries(shared) {
        if !(has_contents && CONTENTS.contains(&key.get())) {
            table.insert_formatted(key, item.clone());
        }
    }
    for (key, item) in entries(own) {
        let item = merged(shared.get(key), item, &[path, &[key.get()]].concat());
        table.insert_formatted(key, item);
    }
    table.into()
}

/// A value by itself stands for the `data` of a field.
fn as_data(item: &Item) -> Toml {
    Toml::from_iter([("data", item.clone())])
}

fn entries(table: &dyn TableLike) -> impl Iterator<Item = (&Key, &Item)> {
    table.iter().filter_map(|(key, _)| table.get_key_value(key))
}
