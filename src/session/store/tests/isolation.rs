//! What jobs share, and what they do not, across projects and languages.

use super::*;

#[test]
fn project_memory_does_not_cross_language_variants() {
    let fixture = Fixture::new();
    let create_job = |name: &str, pair: &str| Job {
        pair: pair.parse().ok(),
        ..fixture.create_job(name, Some("acme"))
    };
    let mut segments =
        crate::edit_session::tests::parse_segments(&["a=traditional", "b=simplified"]);
    segments[1].languages = "en-zh_CN".parse().ok();
    let mut session = EditSession::new(&segments, true);
    let (store, _) = Store::open(
        &fixture.data_directory(),
        &create_job("a", "en-zh_TW"),
        &mut session,
        |_| {},
    )
    .unwrap();
    (0..2).for_each(|index| confirm_segment(&mut session, index));
    store.record_changes(&mut session);
    store.flush().unwrap();
    for (pair, expected) in [
        ("en-zh_Hant", &["traditional"][..]),
        ("en-zh_CN", &["simplified"]),
        ("en-zh", &["simplified"]),
        ("en-zh_HK", &[]),
    ] {
        let confirmed =
            list_confirmed_project_segments(&fixture.data_directory(), &create_job("b", pair))
                .unwrap();
        let texts: Vec<_> = confirmed.iter().map(|(_, session)| &session.text).collect();
        assert_eq!(texts, expected, "{pair}");
    }
}

#[test]
fn identical_content_in_another_named_project_is_not_a_moved_file() {
    let fixture = Fixture::new();
    fixture.run_job_session(&fixture.create_job("a", Some("acme")), &LINES, |session| {
        replace_text(session, 1, "Hund")
    });
    for (project, expected) in [("rival", "Hunt"), ("acme", "Hund")] {
        let job = fixture.create_job(project, Some(project));
        assert_eq!(
            list_texts(&fixture.run_job_session(&job, &LINES, |_| {}))[1],
            expected
        );
    }
}

#[test]
fn the_same_sources_in_another_target_language_are_another_job() {
    let fixture = Fixture::new();
    let create_job = |pair: &str| Job {
        pair: pair.parse().ok(),
        ..fixture.create_job("a", None)
    };
    fixture.run_job_session(&create_job("en-pt_BR"), &["train="], |session| {
        replace_text(session, 0, "trem")
    });
    for (pair, expected) in [("en-pt_PT", ""), ("en-pt_BR", "trem")] {
        let session = fixture.run_job_session(&create_job(pair), &["train="], |_| {});
        assert_eq!(list_texts(&session), [expected]);
    }
}

#[test]
fn confirmed_segments_are_shared_only_within_a_named_project() {
    let fixture = Fixture::new();
    let list_shared_texts = |job: &Job| -> Vec<String> {
        let confirmed = list_confirmed_project_segments(&fixture.data_directory(), job).unwrap();
        confirmed
            .into_iter()
            .map(|(_, session)| session.text)
            .collect()
    };
    for (name, project) in [("a", Some("acme")), ("b", Some("rival")), ("c", None)] {
        fs::write(fixture.0.path().join(name), "").unwrap();
        fixture.run_job_session(&fixture.create_job(name, project), &LINES, |session| {
            replace_text(session, 0, name);
            confirm_segment(session, 0);
            replace_text(session, 1, "unconfirmed");
        });
    }
    assert_eq!(
        list_shared_texts(&fixture.create_job("d", Some("acme"))),
        ["a"]
    );
    assert!(list_shared_texts(&fixture.create_job("d", None)).is_empty());
}

#[test]
fn a_job_stays_in_its_project_until_another_file_takes_its_name() {
    let fixture = Fixture::new();
    let get_project = |lines: &[&str]| {
        let (store, _) = fixture
            .try_open(&fixture.create_job("a", None), lines)
            .unwrap();
        store.job().project.clone()
    };
    fixture.run_job_session(&fixture.create_job("a", Some("acme")), &LINES, |_| {});
    assert_eq!(get_project(&LINES).as_deref(), Some("acme"));
    assert_eq!(
        get_project(&["another client's text=Text", "dog=Hund"]),
        None
    );
}

#[test]
fn each_language_of_a_multilingual_file_has_its_own_session() {
    let fixture = Fixture::new();
    let job = |pair: &str| Job {
        selected_pair: pair.parse().ok(),
        ..fixture.create_job("a", None)
    };
    fixture.run_job_session(&job("en-de"), &["dog=Hunt"], |session| {
        replace_text(session, 0, "Hund")
    });
    let french = fixture.run_job_session(&job("en-fr"), &["dog=chat"], |session| {
        replace_text(session, 0, "chien")
    });
    assert_eq!(french.segments()[0].status.conflict, None);
    assert_eq!(
        list_texts(&fixture.run_job_session(&job("en-de"), &["dog=Hunt"], |_| {})),
        ["Hund"]
    );
    assert_eq!(fixture.find_stored(&job("")).count_unsaved().ok(), Some(2));
}
