//! A loopback HTTP server whose responses a test scripts.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Names are in lowercase.
    pub headers: HashMap<String, String>,
}

impl Request {
    pub fn range_start(&self) -> Option<usize> {
        let range = self.headers.get("range")?.strip_prefix("bytes=")?;
        range.strip_suffix('-')?.parse().ok()
    }
}

pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// Keeps the connection open until the client closes it.
    is_stalled: bool,
}

impl Response {
    pub fn new(status: u16, body: &[u8]) -> Self {
        Self {
            status,
            headers: vec![("content-length", body.len().to_string())],
            body: body.to_vec(),
            is_stalled: false,
        }
    }

    /// The part of `content` from `start` on, or all of it.
    pub fn from_range(content: &[u8], start: Option<usize>) -> Self {
        let total = content.len();
        match start {
            None => Self::new(200, content),
            Some(start) if start >= total => Self::new(416, b""),
            Some(start) => Self::new(206, &content[start..]).with_header(
                "content-range",
                format!("bytes {start}-{}/{total}", total - 1),
            ),
        }
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn drop_after(mut self, byte_count: usize) -> Self {
        self.body.truncate(byte_count);
        self
    }

    pub fn stall_after(mut self, byte_count: usize) -> Self {
        self.is_stalled = true;
        self.drop_after(byte_count)
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `handler` also gets the number of earlier requests with the same method and path.
    pub fn start(handler: impl Fn(&Request, usize) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, handler) = (server.requests.clone(), Arc::new(handler));
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (requests, handler) = (requests.clone(), handler.clone());
                thread::spawn(move || serve_connection(stream.unwrap(), &requests, &*handler));
            }
        });
        server
    }

    pub fn get_requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve_connection(
    mut stream: TcpStream,
    requests: &Mutex<Vec<Request>>,
    handler: &dyn Fn(&Request, usize) -> Response,
) {
    let request = read_request(&stream);
    let attempt_index = {
        let mut requests = requests.lock().unwrap();
        let is_same =
            |other: &&Request| other.method == request.method && other.path == request.path;
        let count = requests.iter().filter(is_same).count();
        requests.push(request.clone());
        count
    };
    // As a proxy, it serves the tunnelled request itself.
    if request.method == "CONNECT" {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        return serve_connection(stream, requests, handler);
    }
    let response = handler(&request, attempt_index);
    let mut bytes = format!(
        "HTTP/1.1 {} Status\r\nconnection: close\r\n",
        response.status
    )
    .into_bytes();
    for (name, value) in &response.headers {
        bytes.extend(format!("{name}: {value}\r\n").bytes());
    }
    bytes.extend(b"\r\n");
    if request.method != "HEAD" {
        bytes.extend(&response.body);
    }
    // The client may have closed the connection already.
    stream.write_all(&bytes).ok();
    if response.is_stalled {
        stream.read_to_end(&mut Vec::new()).ok();
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let request_line = lines.next().unwrap();
    let mut fields = request_line.split(' ').map(str::to_owned);
    let parse_header = |line: String| {
        let (name, value) = line.split_once(": ")?;
        Some((name.to_lowercase(), value.to_owned()))
    };
    Request {
        method: fields.next().unwrap(),
        path: fields.next().unwrap(),
        headers: lines.map_while(parse_header).collect(),
    }
}
