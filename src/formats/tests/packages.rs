//! Trados packages.

use std::fs;

use tempfile::TempDir;

use super::archives::*;
use super::*;
use crate::DocumentInput;
use crate::archive::create_archive;

const SDLXLIFF: &str = include_str!("../../../tests/files/groceries.sdlxliff");
const PROJECT: &str = r#"<PackageProject PackageType="ProjectPackage" Name="Shop"/>"#;

fn create_package() -> Vec<u8> {
    let source_copy = SDLXLIFF.replace(r#" target-language="de-DE""#, "");
    create_archive(&[
        ("Shop.sdlproj", PROJECT),
        ("en-GB/a.sdlxliff", &source_copy),
        ("de-DE/a.sdlxliff", SDLXLIFF),
        ("de-DE\\web\\b.sdlxliff", &SDLXLIFF.replace("Käse", "Quark")),
        ("Tm/client.sdltm", "binary"),
    ])
    .unwrap()
}

#[test]
fn target_files_form_one_document() {
    let document = Document::from_bytes("a.sdlppx", create_package(), None).unwrap();
    let ids = map_segments(&document, |segment| &*segment.id);
    assert_eq!(
        (ids.len(), ids[0], ids[3]),
        (6, "a.sdlxliff/u1/1", "web/b.sdlxliff/u1/1")
    );
    let revision = create_revision(5, "Topfen", None);
    assert_entry_splice(
        &document,
        &[revision],
        "de-DE/web/b.sdlxliff",
        ("Quark", "Topfen"),
    );
}

#[test]
fn several_target_languages_need_a_pair() {
    let french = SDLXLIFF
        .replace("de-DE", "fr-FR")
        .replace("Käse", "Fromage");
    let bytes = create_archive(&[
        ("de-DE/a.sdlxliff", SDLXLIFF),
        ("fr-FR/a.sdlxliff", &french),
    ])
    .unwrap();
    assert!(get_open_error("a.sdlppx", bytes.clone()).contains("select one of them with --pair"));
    let document =
        Document::from_bytes("a.sdlppx", bytes, Some(&"en-fr".parse().unwrap())).unwrap();
    assert_eq!(list_text_pairs(&document)[2..], [("Cheese", "Fromage")]);
}

#[test]
fn save_as_sdlrpx_writes_a_return_package_from_then_on() {
    let directory = TempDir::new().unwrap();
    let [project_path, return_path] = ["a.sdlppx", "a.sdlrpx"].map(|it| directory.path().join(it));
    fs::write(&project_path, create_package()).unwrap();
    let mut document = Document::open(&DocumentInput::File(project_path.clone()), None).unwrap();
    document.save_as(&[], &return_path).unwrap();
    document.save(&[create_revision(1, "Brot", None)]).unwrap();

    let bytes = fs::read(&return_path).unwrap();
    let names: Vec<_> = list_entries(&bytes).into_iter().map(|it| it.0).collect();
    assert_eq!(
        names,
        [
            "Shop.sdlproj",
            "en-GB/a.sdlxliff",
            "de-DE/a.sdlxliff",
            "de-DE/web/b.sdlxliff"
        ]
    );
    let expected_project = PROJECT.replace("ProjectPackage", "ReturnPackage");
    assert_eq!(read_entry_text(&bytes, "Shop.sdlproj"), expected_project);
    let returned = Document::open(&DocumentInput::File(return_path), None).unwrap();
    assert_eq!(returned.segments()[1].target, "Brot");
    assert_eq!(fs::read(project_path).unwrap(), create_package());
}
