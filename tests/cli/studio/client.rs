//! A running Studio, and HTTP written out, so that any header can be sent. The benchmark uses it too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::common::{Dir, NAV};

pub struct Studio {
    child: Child,
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Value,
}

impl Studio {
    pub fn start(dir: &Dir) -> Self {
        Self::with(dir, &["--no-open"])
    }

    pub fn with(dir: &Dir, args: &[&str]) -> Self {
        let mut command = dir.command(NAV);
        command.arg("studio").args(args).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, mut url) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let (host, rest) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { child, host: host.into(), token: rest.split('#').next().unwrap().into() }
    }

    pub fn send(&self, line: &str, headers: &[String], body: &str) -> Response {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let framing = format!("Connection: close\r\nContent-Length: {}", body.len());
        let request = format!("{line} HTTP/1.1\r\n{headers}{framing}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let body = serde_json::from_str(body).unwrap_or(Value::Null);
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body }
    }

    pub fn credentials(&self) -> [String; 2] {
        [format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token)]
    }

    pub fn call(&self, name: &str, request: Value) -> Response {
        self.send(&format!("POST /api/{name}"), &self.credentials(), &request.to_string())
    }

    #[track_caller]
    pub fn ok(&self, name: &str, request: Value) -> Value {
        let response = self.call(name, request);
        assert_eq!(response.status, 200, "{}", response.body);
        response.body
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
