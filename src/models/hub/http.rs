//! HTTP requests for one file: redirects, retries and resumption.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ureq::http::{Method, Request, Response, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::config::HubConfig;
use super::progress::DownloadProgress;

/// Low, so that a machine without a network reports it within seconds.
const MAX_HEAD_ATTEMPTS: u32 = 5;
/// Counts consecutive attempts that made the file no longer than it has been.
const MAX_GET_ATTEMPTS: u32 = 7;
const MAX_REDIRECTS: usize = 10;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

enum RequestError {
    /// Another attempt may succeed. Holds the server's `Retry-After`, or zero.
    Transient(anyhow::Error, Duration),
    Permanent(anyhow::Error),
}

impl RequestError {
    fn transient(error: anyhow::Error) -> Self {
        Self::Transient(error, Duration::ZERO)
    }
}

pub(super) struct Client {
    agent: Agent,
    token: Option<String>,
    initial_backoff: Duration,
}

impl Client {
    pub fn new(config: &HubConfig) -> Self {
        let timeout = Some(config.timeout);
        let tls_config = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let agent_config = Agent::config_builder()
            .user_agent(concat!("postedit/", env!("CARGO_PKG_VERSION")))
            .proxy(config.proxy.clone())
            .tls_config(tls_config.build())
            .http_status_as_error(false)
            // ureq's own redirects drop the token either always, or never for another port.
            .max_redirects(0)
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        Self {
            agent: agent_config.build().into(),
            token: config.read_token(),
            initial_backoff: config.initial_backoff,
        }
    }

    /// The entity tag without quotes, if the server gives one.
    pub fn fetch_etag(&self, url: &str, progress: &mut DownloadProgress) -> Result<Option<String>> {
        let request_etag = || {
            let response = self.send(Method::HEAD, url, 0)?;
            if let StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED = response.status()
            {
                return Ok(None);
            }
            if !response.status().is_redirection() {
                check_status(&response, url)?;
            }
            let etag = get_header(&response, "x-linked-etag").or(get_header(&response, "etag"));
            Ok(etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"').to_owned()))
        };
        let mut failure_count = 0;
        loop {
            match request_etag() {
                Ok(etag) => return Ok(etag),
                Err(error) => {
                    failure_count += 1;
                    self.back_off(error, failure_count, MAX_HEAD_ATTEMPTS, progress)?;
                }
            }
        }
    }

    /// Completes the file at `path`, keeping the bytes that it has if the server supports `Range`.
    pub fn download(&self, url: &str, path: &Path, progress: &mut DownloadProgress) -> Result<()> {
        let mut file = (File::options().create(true).append(true).open(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let (mut failure_count, mut max_length) = (0, file.metadata()?.len());
        while let Err(error) = self.append_response(url, &mut file, path, progress) {
            let length = file.metadata()?.len();
            failure_count = if length > max_length {
                1
            } else {
                failure_count + 1
            };
            max_length = max_length.max(length);
            self.back_off(error, failure_count, MAX_GET_ATTEMPTS, progress)?;
        }
        (file.sync_all()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Sleeps before the next attempt, or returns `error` if there is to be none.
    fn back_off(
        &self,
        error: RequestError,
        failure_count: u32,
        max_attempts: u32,
        progress: &DownloadProgress,
    ) -> Result<()> {
        match error {
            RequestError::Permanent(error) => Err(error),
            RequestError::Transient(error, _) if failure_count >= max_attempts => {
                Err(error.context(format!("{failure_count} attempts failed")))
            }
            RequestError::Transient(error, retry_after) => {
                progress.report(&format!("retrying ({error:#})"));
                thread::sleep(retry_after.max(self.initial_backoff * (1 << (failure_count - 1))));
                Ok(())
            }
        }
    }

    /// Makes one attempt to get the rest of `file`.
    fn append_response(
        &self,
        url: &str,
        file: &mut File,
        path: &Path,
        progress: &mut DownloadProgress,
    ) -> Result<(), RequestError> {
        let to_write_error = |error: io::Error| {
            RequestError::Permanent(
                anyhow!(error).context(format!("cannot write {}", path.display())),
            )
        };
        let mut offset = file.metadata().map_err(to_write_error)?.len();
        let response = self.send(Method::GET, url, offset)?;
        if offset > 0 && response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            // Nothing follows `offset`. The caller's checksum decides whether the file is right.
            return Ok(());
        }
        check_status(&response, url)?;
        let (start, total) = if response.status() == StatusCode::PARTIAL_CONTENT {
            let range = get_header(&response, "content-range").and_then(parse_content_range);
            let Some(range) = range.filter(|&(start, _)| start <= offset) else {
                file.set_len(0).map_err(to_write_error)?;
                let error =
                    anyhow!("the response's Content-Range does not include offset {offset}");
                return Err(RequestError::transient(error));
            };
            range
        } else {
            (0, response.body().content_length())
        };
        file.set_len(start).map_err(to_write_error)?;
        offset = start;
        progress.begin_response(offset);

        let (mut reader, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 17]);
        loop {
            progress.update(offset, total);
            let byte_count = reader.read(&mut buffer).map_err(|error| {
                RequestError::transient(anyhow!("the transfer failed at byte {offset}: {error}"))
            })?;
            if byte_count == 0 {
                break;
            }
            file.write_all(&buffer[..byte_count])
                .map_err(to_write_error)?;
            offset += byte_count as u64;
        }
        match total {
            Some(total) if offset < total => Err(RequestError::transient(anyhow!(
                "the response ended at byte {offset} of {total}"
            ))),
            _ => Ok(()),
        }
    }

    /// Requests the bytes from `offset` on, following redirects. The token goes only to the origin
    /// (scheme, host and port) of `url`.
    fn send(&self, method: Method, url: &str, offset: u64) -> Result<Response<Body>, RequestError> {
        let first_uri = parse_url(url)
            .context("HF_ENDPOINT")
            .map_err(RequestError::Permanent)?;
        let mut uri = first_uri.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::builder()
                .method(&method)
                .uri(&uri)
                .header("accept-encoding", "identity");
            if offset > 0 {
                request = request.header("range", format!("bytes={offset}-"));
            }
            if let Some(token) = &self.token
                && (uri.scheme(), uri.authority()) == (first_uri.scheme(), first_uri.authority())
            {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            let request = (request
                .body(())
                .context("the access token is not a valid header value"))
            .map_err(RequestError::Permanent)?;
            let response = self.agent.run(request).map_err(|error| {
                let host = uri.host().unwrap_or_default();
                RequestError::transient(anyhow!("the request to {host} failed: {error}"))
            })?;
            // The hub's redirect to its storage already carries the file's entity tag.
            let is_final = !response.status().is_redirection()
                || (method == Method::HEAD && response.headers().contains_key("x-linked-etag"));
            match get_header(&response, "location") {
                Some(location) if !is_final => {
                    uri = parse_url(&resolve_location(&uri, location))
                        .context("Location header")
                        .map_err(RequestError::Permanent)?;
                }
                _ => return Ok(response),
            }
        }
        Err(RequestError::Permanent(anyhow!(
            "more than {MAX_REDIRECTS} redirects"
        )))
    }
}

/// The error omits `url`, which may hold a password or a signature.
fn parse_url(url: &str) -> Result<Uri> {
    (url.parse::<Uri>().ok())
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
        .context("expected a URL that starts with https:// or http://")
}

fn resolve_location(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let authority = base.authority().map_or("", |authority| authority.as_str());
    if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{authority}{location}")
    } else if parse_url(location).is_ok() {
        location.to_owned()
    } else {
        let (directory, _) = base.path().rsplit_once('/').unwrap_or_default();
        format!("{scheme}://{authority}{directory}/{location}")
    }
}

fn check_status(response: &Response<Body>, url: &str) -> Result<(), RequestError> {
    let status = response.status();
    let file_name = url.rsplit('/').next().unwrap_or_default();
    let message = format!("the server returned HTTP {status} for {file_name}");
    match status.as_u16() {
        200 | 206 => Ok(()),
        408 | 429 | 500.. => {
            let seconds = get_header(response, "retry-after").and_then(|value| value.parse().ok());
            let retry_after = Duration::from_secs(seconds.unwrap_or(0)).min(MAX_RETRY_AFTER);
            Err(RequestError::Transient(anyhow!(message), retry_after))
        }
        401 | 403 => Err(RequestError::Permanent(anyhow!(
            "{message}; a private or gated repository needs a valid HF_TOKEN"
        ))),
        _ => Err(RequestError::Permanent(anyhow!(message))),
    }
}

fn get_header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Parses `bytes START-END/TOTAL` into `START` and `TOTAL`, which may be `*`.
fn parse_content_range(value: &str) -> Option<(u64, Option<u64>)> {
    let (start, rest) = value.strip_prefix("bytes ")?.split_once('-')?;
    Some((start.parse().ok()?, rest.split_once('/')?.1.parse().ok()))
}
