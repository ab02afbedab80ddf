//! A model on loopback that plays one step for each request that offers tools.

use std::path::Path;

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use super::{Client, Step};

/// A client that has not ended by then is in a loop. Refusing it ends the test.
const MOST_REQUESTS: usize = 50;

/// Serves `script` while `run` runs with the model's address, and then says "Done" to every request.
/// Gives the requests that offered tools too.
pub fn play<T>(
    client: Client,
    project: &Path,
    script: &[Step],
    run: impl FnOnce(&str) -> T,
) -> (T, Vec<Value>) {
    let server = Server::http("127.0.0.1:0").unwrap();
    std::thread::scope(|scope| {
        let serving = scope.spawn(|| serve(&server, client, project, script));
        let stop = Stop(&server);
        let result = run(&format!("http://{}", server.server_addr()));
        drop(stop);
        (result, serving.join().unwrap())
    })
}

/// Ends the server even if the test fails.
struct Stop<'s>(&'s Server);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn serve(server: &Server, client: Client, project: &Path, script: &[Step]) -> Vec<Value> {
    let (mut requests, done) = (Vec::new(), Step::say("Done"));
    for mut request in server.incoming_requests() {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap();
        let ends = ["/v1/messages", "/v1/responses", ":streamGenerateContent"];
        if !ends.iter().any(|end| path.ends_with(end)) || requests.len() >= MOST_REQUESTS {
            let _ = request.respond(Response::empty(400));
            continue;
        }
        // Clients also ask for such things as a title.
        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let step = script.get(requests.len()).filter(|_| has_tools).unwrap_or(&done);
        let events = step.events(client, project, requests.len());
        requests.extend(has_tools.then_some(body));
        let kind = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
        let _ = request.respond(Response::from_string(events).with_header(kind));
    }
    requests
}
