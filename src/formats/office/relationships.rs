//! The relationships by which the parts of an Office file refer to each other (ECMA-376 part 2).

use anyhow::{Context, Result};

use crate::archive::{Archive, XmlPart};
use crate::xml::attribute;

pub struct Relationship {
    pub id: String,
    /// The last path segment of its type, such as `worksheet`.
    pub kind: String,
    /// The name of the entry that it refers to.
    pub target: String,
}

/// The relationships of the part `name`, or of the package if `name` is empty.
pub fn read_relationships(archive: &Archive, name: &str) -> Result<Vec<Relationship>> {
    let (directory, file_name) = name.split_at(name.rfind('/').map_or(0, |offset| offset + 1));
    let part_name = format!("{directory}_rels/{file_name}.rels");
    if !archive.contains(&part_name) {
        return Ok(Vec::new());
    }
    let part = archive.read_xml(&part_name)?;
    let tree = part.parse()?;
    let relationships = tree.root_element().children().filter_map(|node| {
        Some(Relationship {
            id: attribute(node, "Id")?.to_owned(),
            kind: attribute(node, "Type")?.rsplit('/').next()?.to_owned(),
            target: resolve_target(directory, attribute(node, "Target")?),
        })
    });
    Ok(relationships.collect())
}

/// Reads the target of the first of `relationships` that has this `kind`.
pub fn read_related_part(
    archive: &Archive,
    relationships: &[Relationship],
    kind: &str,
) -> Result<Option<XmlPart>> {
    let mut matching = relationships.iter().filter(|it| it.kind == kind);
    let relationship = matching.find(|it| archive.contains(&it.target));
    relationship
        .map(|it| archive.read_xml(&it.target))
        .transpose()
}

/// Reads the workbook part or the document part.
pub fn read_main_part(archive: &Archive) -> Result<XmlPart> {
    read_related_part(archive, &read_relationships(archive, "")?, "officeDocument")?
        .context("it is a ZIP archive, but not an Office file; save it as .xlsx or .docx")
}

fn resolve_target(directory: &str, target: &str) -> String {
    let base = if target.starts_with('/') {
        ""
    } else {
        directory
    };
    let mut components = Vec::new();
    for component in base.split('/').chain(target.split('/')) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    components.join("/")
}
