//! Downloads from a loopback server into a temporary cache.

mod server;

use std::ffi::OsString;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use self::server::{Request, Response, Server};
use super::*;

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";
const CONFIG_BLOB_ID: &str = "c0ffee0000000000000000000000000000000000";
const WEIGHTS_LENGTH: usize = 20_000;

fn get_content(path: &str) -> Vec<u8> {
    if path.ends_with("model.safetensors") {
        (0..WEIGHTS_LENGTH)
            .map(|index| (index % 251) as u8)
            .collect()
    } else {
        path.rsplit('/').next().unwrap().into()
    }
}

fn serve_file(request: &Request) -> Response {
    let response = Response::from_range(&get_content(&request.path), request.range_start());
    if request.path.ends_with("config.json") {
        response.with_header("etag", format!("W/\"{CONFIG_BLOB_ID}\""))
    } else {
        response
    }
}

fn is_weights_get(request: &Request) -> bool {
    request.method == "GET" && request.path.ends_with("model.safetensors")
}

fn create_config(variables: &[(&str, &str)], home: &Path) -> HubConfig {
    let lookup = |name: &str| {
        let variable = variables.iter().find(|(key, _)| *key == name);
        variable.map(|(_, value)| OsString::from(value))
    };
    HubConfig::from_variables(lookup, home.to_owned())
}

struct Fixture {
    home: TempDir,
    server: Server,
    config: HubConfig,
    model: BaseModel,
}

impl Fixture {
    fn new(handler: impl Fn(&Request, usize) -> Response + Send + Sync + 'static) -> Self {
        let (home, server) = (TempDir::new().unwrap(), Server::start(handler));
        let mut config = create_config(&[("HF_ENDPOINT", &server.url)], home.path());
        config.initial_backoff = Duration::from_millis(1);
        let names = CheckpointFiles {
            config: (),
            tokenizer: (),
            weights: (),
        };
        let model = BaseModel {
            repository: "acme/encoder".into(),
            revision: REVISION.into(),
            sha256: (names.try_map(|name, ()| Ok(hex::encode(Sha256::digest(get_content(name))))))
                .unwrap(),
        };
        Self {
            home,
            server,
            config,
            model,
        }
    }

    /// `handler` serves only GET requests for the weights.
    fn with_weights_handler(
        handler: impl Fn(&Request, usize) -> Response + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |request, attempt_index| {
            if is_weights_get(request) {
                handler(request, attempt_index)
            } else {
                serve_file(request)
            }
        })
    }

    fn fetch(&self, progress: ProgressCallback) -> Result<CheckpointFiles<PathBuf>> {
        let source = BaseModelLocation {
            directory: None,
            verification_directory: self.home.path().join("receipts"),
        };
        self.model
            .fetch_with_config(&self.config, &source, progress)
    }

    #[track_caller]
    fn assert_fetch_succeeds(&self) -> CheckpointFiles<PathBuf> {
        let files = self.fetch(&|_| {}).unwrap();
        for (name, path) in files.entries() {
            assert!(fs::read(path).unwrap() == get_content(name), "{name}");
        }
        assert!(!self.get_partial_path().exists());
        files
    }

    #[track_caller]
    fn assert_fetch_fails(&self, expected: &str) {
        let error = format!("{:#}", self.fetch(&|_| {}).unwrap_err());
        assert!(error.contains(expected), "{error}");
        let snapshot = cache::get_snapshot_directory(&self.config.cache_directory, &self.model);
        assert!(!snapshot.join("model.safetensors").exists());
    }

    fn get_partial_path(&self) -> PathBuf {
        let sha256 = &self.model.sha256.weights;
        (self.config.cache_directory)
            .join(format!("models--acme--encoder/blobs/{sha256}.incomplete"))
    }

    fn write_partial_file(&self, content: &[u8]) {
        let path = self.get_partial_path();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The offset that each GET request for the weights asked for.
    fn get_requested_offsets(&self) -> Vec<usize> {
        let requests = self
            .server
            .get_requests()
            .into_iter()
            .filter(is_weights_get);
        requests
            .map(|request| request.range_start().unwrap_or(0))
            .collect()
    }
}

#[test]
fn cache_has_huggingface_layout_and_second_fetch_makes_no_request() {
    let fixture = Fixture::new(|request, _| serve_file(request));
    let files = fixture.assert_fetch_succeeds();
    let cache = fixture.home.path().join(".cache/huggingface/hub");
    let snapshot = cache.join("models--acme--encoder/snapshots").join(REVISION);
    assert_eq!(files.config, snapshot.join("config.json"));
    for (path, blob_name) in [
        (&files.config, CONFIG_BLOB_ID),
        (&files.weights, &fixture.model.sha256.weights),
    ] {
        assert_eq!(
            path.read_link().unwrap(),
            Path::new("../../blobs").join(blob_name)
        );
        assert!(
            cache
                .join(format!(".locks/models--acme--encoder/{blob_name}.lock"))
                .exists()
        );
    }
    fixture
        .fetch(&|message| panic!("unexpected progress: {message}"))
        .unwrap();

    let requests = fixture.server.get_requests();
    assert_eq!(requests.len(), 6, "one HEAD and one GET for each file");
    for request in requests {
        assert!(
            request
                .path
                .starts_with(&format!("/acme/encoder/resolve/{REVISION}/"))
        );
        let mut names: Vec<&String> = request.headers.keys().collect();
        names.sort();
        assert_eq!(names, ["accept", "accept-encoding", "host", "user-agent"]);
    }
}

#[test]
fn dropped_connections_resume_for_as_long_as_they_make_progress() {
    let fixture = Fixture::with_weights_handler(|request, _| serve_file(request).drop_after(1000));
    fixture.assert_fetch_succeeds();
    let expected: Vec<usize> = (0..WEIGHTS_LENGTH).step_by(1000).collect();
    assert_eq!(fixture.get_requested_offsets(), expected);
}

#[test]
fn stalled_body_times_out_and_resumes() {
    let mut fixture = Fixture::with_weights_handler(|request, attempt_index| match attempt_index {
        0 => serve_file(request).stall_after(700),
        _ => serve_file(request),
    });
    fixture.config.timeout = Duration::from_secs(1);
    fixture.assert_fetch_succeeds();
    assert_eq!(fixture.get_requested_offsets()[..2], [0, 700]);
}

#[test]
fn server_that_never_responds_times_out() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut fixture = Fixture::new(|request, _| serve_file(request));
    fixture.config.endpoint = format!("http://{}", listener.local_addr().unwrap());
    fixture.config.timeout = Duration::from_millis(50);
    fixture.assert_fetch_fails("timeout");
}

#[test]
fn later_run_resumes_after_retries_are_exhausted() {
    let fixture = Fixture::with_weights_handler(|request, attempt_index| match attempt_index {
        0 => serve_file(request).drop_after(5000),
        1..7 => Response::new(500, b"error page"),
        _ => serve_file(request),
    });
    fixture.assert_fetch_fails("7 attempts failed: the server returned HTTP 500");
    fixture.assert_fetch_succeeds();
    assert_eq!(fixture.get_requested_offsets()[7..], [5000]);
}

#[test]
fn ignored_or_inexact_range_gives_correct_file() {
    for start in [None, Some(0), Some(300), Some(900)] {
        let fixture = Fixture::with_weights_handler(move |request, _| {
            Response::from_range(
                &get_content(&request.path),
                request.range_start().and(start),
            )
        });
        fixture.write_partial_file(&get_content("model.safetensors")[..500]);
        fixture.assert_fetch_succeeds();
    }
}

#[test]
fn server_that_ignores_range_and_always_drops_is_given_up() {
    let fixture = Fixture::with_weights_handler(|request, _| {
        Response::new(200, &get_content(&request.path)).drop_after(1000)
    });
    fixture.assert_fetch_fails("the transfer failed at byte 1000");
}

#[test]
fn partial_file_is_kept_if_complete_and_replaced_if_corrupt() {
    for (content, expected_offsets) in [
        (get_content("model.safetensors"), &[WEIGHTS_LENGTH][..]),
        (vec![0; 500], &[500, 0]),
        (vec![0; 30_000], &[30_000, 0]),
    ] {
        let fixture = Fixture::new(|request, _| serve_file(request));
        fixture.write_partial_file(&content);
        fixture.assert_fetch_succeeds();
        assert_eq!(fixture.get_requested_offsets(), expected_offsets);
    }
}

#[test]
fn wrong_content_is_not_cached() {
    let fixture = Fixture::with_weights_handler(|_, _| Response::new(200, b"<html>Sign in</html>"));
    fixture.assert_fetch_fails("the downloaded model.safetensors has SHA-256");
    assert!(!fixture.get_partial_path().exists());
}

#[test]
fn client_errors_are_not_retried() {
    for (status, expected) in [
        (404, "HTTP 404 Not Found for model.safetensors"),
        (401, "HF_TOKEN"),
    ] {
        let fixture =
            Fixture::with_weights_handler(move |_, _| Response::new(status, b"error page"));
        fixture.assert_fetch_fails(expected);
        assert_eq!(fixture.get_requested_offsets(), [0]);
    }
}

#[test]
fn transient_statuses_are_retried_and_head_is_optional() {
    Fixture::new(|request, attempt_index| match attempt_index {
        0 => Response::new(503, b"error page"),
        1 => Response::new(429, b"error page"),
        _ if request.method == "HEAD" => Response::new(405, b""),
        _ => serve_file(request),
    })
    .assert_fetch_succeeds();
}

#[test]
fn retry_after_delays_next_attempt() {
    let fixture = Fixture::with_weights_handler(|request, attempt_index| match attempt_index {
        0 => Response::new(429, b"").with_header("retry-after", "1"),
        _ => serve_file(request),
    });
    let start_time = Instant::now();
    fixture.assert_fetch_succeeds();
    assert!(start_time.elapsed() >= Duration::from_secs(1));
}

#[test]
fn redirects_keep_range_and_send_token_only_to_endpoint() {
    let storage = Server::start(|request, _| serve_file(request));
    let storage_url = storage.url.clone();
    let mut fixture = Fixture::new(
        move |request, _| match request.path.strip_prefix("/moved") {
            None => {
                Response::new(307, b"").with_header("location", format!("/moved{}", request.path))
            }
            Some(path) => Response::new(302, b"")
                .with_header("location", format!("{storage_url}{path}"))
                .with_header("x-linked-etag", "\"../invalid\""),
        },
    );
    let variables = [
        ("HF_ENDPOINT", &*fixture.server.url),
        ("HF_TOKEN", "secret"),
    ];
    fixture.config = create_config(&variables, fixture.home.path());
    fixture.write_partial_file(&get_content("model.safetensors")[..500]);
    fixture.assert_fetch_succeeds();

    for request in fixture.server.get_requests() {
        assert_eq!(request.headers["authorization"], "Bearer secret");
    }
    let requests = storage.get_requests();
    assert!(
        requests
            .iter()
            .all(|request| !request.headers.contains_key("authorization"))
    );
    let offsets: Vec<_> = requests.iter().map(Request::range_start).collect();
    assert_eq!(offsets, [None, None, Some(500)]);
}

#[test]
fn redirect_loop_is_an_error() {
    Fixture::new(|_, _| Response::new(302, b"").with_header("location", "config.json"))
        .assert_fetch_fails("more than 10 redirects");
}

#[test]
fn requests_go_through_proxy() {
    let proxy = Server::start(|request, _| serve_file(request));
    let mut fixture = Fixture::new(|_, _| Response::new(404, b""));
    fixture.config.proxy = Some(ureq::Proxy::new(&proxy.url).unwrap());
    fixture.assert_fetch_succeeds();
    assert!(fixture.server.get_requests().is_empty());
}

#[test]
fn offline_mode_makes_no_request_and_uses_cache() {
    let mut fixture = Fixture::new(|request, _| serve_file(request));
    fixture.config.is_offline = true;
    fixture.assert_fetch_fails("HF_HUB_OFFLINE");
    assert!(fixture.server.get_requests().is_empty());
    for is_offline in [false, true] {
        fixture.config.is_offline = is_offline;
        fixture.assert_fetch_succeeds();
    }
}

#[test]
fn second_fetch_waits_for_first_and_downloads_nothing() {
    let (sender, messages) = mpsc::channel();
    let (resume_sender, resume_receiver) = mpsc::channel();
    let resume_receiver = std::sync::Mutex::new(resume_receiver);
    let server_sender = sender.clone();
    let fixture = Fixture::with_weights_handler(move |request, _| {
        server_sender.send("weights requested".to_owned()).unwrap();
        resume_receiver.lock().unwrap().recv().unwrap();
        serve_file(request)
    });
    let wait_for_message = |prefix| {
        let timeout = Duration::from_secs(60);
        while !messages.recv_timeout(timeout).unwrap().starts_with(prefix) {}
    };
    thread::scope(|scope| {
        scope.spawn(|| fixture.assert_fetch_succeeds());
        wait_for_message("weights requested");
        scope.spawn(|| {
            fixture
                .fetch(&|message| sender.send(message.to_owned()).unwrap())
                .unwrap()
        });
        wait_for_message("waiting for another process");
        resume_sender.send(()).unwrap();
    });
    assert_eq!(fixture.get_requested_offsets(), [0]);
}

#[test]
fn deleted_blob_is_downloaded_again() {
    let fixture = Fixture::new(|request, _| serve_file(request));
    let weights = fixture.assert_fetch_succeeds().weights;
    fs::remove_file(weights.canonicalize().unwrap()).unwrap();
    fixture.assert_fetch_succeeds();
}

#[test]
fn invalid_manifest_values_and_endpoint_are_refused_without_request() {
    let mut fixture = Fixture::new(|request, _| serve_file(request));
    fixture.config.endpoint = fixture.server.url.replace("http://", "");
    fixture.assert_fetch_fails("HF_ENDPOINT: expected a URL");
    fixture.model.revision = "../outside".into();
    fixture.assert_fetch_fails("is not a commit hash");
    fixture.model.repository = "acme/../encoder".into();
    fixture.assert_fetch_fails("is not of the form OWNER/NAME");
    assert!(fixture.server.get_requests().is_empty());
}

#[test]
fn cache_directory_follows_variable_precedence() {
    let variables = [
        ("HF_HUB_CACHE", "/a"),
        ("HUGGINGFACE_HUB_CACHE", "/b"),
        ("HF_HOME", "~/c"),
        ("XDG_CACHE_HOME", "/d"),
        ("HF_HOME", ""),
    ];
    let expected = [
        "/a",
        "/b",
        "/user/c/hub",
        "/d/huggingface/hub",
        "/user/.cache/huggingface/hub",
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        let config = create_config(&variables[index..], Path::new("/user"));
        assert_eq!(config.cache_directory, Path::new(expected));
    }
}

#[test]
fn offline_flag_and_token_follow_huggingface_hub() {
    let home = TempDir::new().unwrap();
    for (value, expected) in [
        ("1", true),
        ("True", true),
        ("ON", true),
        ("0", false),
        ("", false),
    ] {
        assert_eq!(
            create_config(&[("HF_HUB_OFFLINE", value)], home.path()).is_offline,
            expected
        );
    }
    fs::write(home.path().join("token"), "from-file\n").unwrap();
    let variables = [
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"),
        ("HF_TOKEN", "from-variable"),
        ("HF_HOME", "~"),
    ];
    for (index, expected) in [None, Some("from-variable"), Some("from-file")]
        .into_iter()
        .enumerate()
    {
        assert_eq!(
            create_config(&variables[index..], home.path())
                .read_token()
                .as_deref(),
            expected
        );
    }
}
