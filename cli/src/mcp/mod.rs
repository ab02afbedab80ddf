//! The MCP server: two tools over stdio, through which an agent finds and follows workflows.

mod call;
mod tools;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, RoleServer, ServerInitializeError};
use rmcp::{ErrorData, ServerHandler, ServiceExt};

use self::tools::Tool;
use crate::workflows::{Answer, Desk, refusal};

/// What agents are told to call the server.
pub const NAME: &str = "nav";

const INSTRUCTIONS: &str = "This project may define workflows: phases that each have a goal, \
    guidance and allowed next steps. Search for one with the flowgate query tool, start it with the \
    flowgate command tool, then follow the `guidance` and `links` of each response. A phase may \
    forbid commands, such as a push before review.";

struct Server {
    desk: Arc<Desk>,
    lists_dotted: bool,
}

/// Returns when the client has gone.
pub fn serve(desk: Desk, lists_dotted: bool) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let server = Server { desk: Arc::new(desk), lists_dotted };
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio_pipes()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    });
    // Commands that are running have been told to stop. A read of stdin might never return.
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            Tool::ALL.map(|it| it.listing(self.lists_dotted)).into(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("unknown tool `{}`", request.name), None);
        let tool = Tool::named(&request.name).ok_or_else(unknown)?;
        let (desk, arguments) = (Arc::clone(&self.desk), request.arguments.unwrap_or_default());
        let is_brief = call::is_brief(&desk, tool, &arguments);
        let work =
            move || result(call::answer(&desk, tool, arguments, &|| context.ct.is_cancelled()));
        // A program may run for minutes, and pings and queries must be answered meanwhile. Anything
        // else takes less time than it would to hand it to another thread and back.
        let done = match is_brief {
            true => catch_unwind(AssertUnwindSafe(work)).ok(),
            false => tokio::task::spawn_blocking(work).await.ok(),
        };
        let crashed = || ErrorData::internal_error("nav crashed. To cure it, upgrade nav.", None);
        done.map(Into::into).ok_or_else(crashed)
    }
}

fn result(answer: Answer) -> CallToolResult {
    answer.map_or_else(
        |it| CallToolResult::structured_error(refusal(&it)),
        CallToolResult::structured,
    )
}
