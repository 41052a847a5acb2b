//! Answers the protocol's requests, and tells the client when the tools change.

use std::collections::HashSet;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Mutex, watch};

use super::catalogue::Catalogue;
use super::line::Line;
use super::own_tools::{Own, read};
use super::stdio::Ending;
use super::{Settings, looks, verdict};
use crate::model::RunId;
use crate::protocol::request::Menu;
use crate::protocol::{MenuView, Refusal, wire};

const INSTRUCTIONS: &str = "These tools are the methods of a garden: durable workflows of scripts, \
    agents and people. A call starts a run and gives its reply. If the run takes long, or waits for \
    a timer or a person, the call gives the run's ID instead. The run then goes on: do not call the \
    method again, but give the ID to garden_result. Decisions and suggested messages are for a \
    person, so tell the user about them, and do not act on them by any other means. Every argument \
    is text; write a list or an object as JSON.";
/// Between two looks for an edit.
const GLANCE: Duration = Duration::from_millis(100);

pub struct Server {
    pub root: PathBuf,
    pub settings: Settings,
    pub line: Line,
    pub ending: Ending,
    /// The runs that were unfinished when their calls returned.
    pub left_running: Mutex<HashSet<RunId>>,
    /// Its receivers wake only when the tools are different.
    catalogue: watch::Sender<Arc<Catalogue>>,
}

impl Server {
    pub fn new(root: PathBuf, settings: Settings, ending: Ending) -> Self {
        let (left_running, catalogue) = Default::default();
        Self { root, settings, line: Line::new(), ending, left_running, catalogue }
    }

    pub async fn follow_edits(&self) -> Infallible {
        loop {
            self.line.stirred.notified().await;
            if let Some(client) = self.line.now()
                && let Ok(menu) = client.ask(self.question()).await
            {
                self.take_up(menu);
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    fn question(&self) -> Menu {
        Menu { known: self.catalogue.borrow().edition }
    }

    async fn catalogue(&self) -> Result<Arc<Catalogue>, Refusal> {
        Ok(self.take_up(self.line.ask(self.question()).await?))
    }

    fn take_up(&self, menu: Option<MenuView>) -> Arc<Catalogue> {
        self.catalogue.send_if_modified(|old| {
            let Some(menu) = menu.filter(|menu| Some(menu.edition) != old.edition) else {
                return false;
            };
            let new = Catalogue::new(menu, &self.settings.only);
            for choice in new.unmet.iter().filter(|choice| !old.unmet.contains(choice)) {
                (self.settings.warn)(&format!("{choice} names no method; give its entity's path"));
            }
            let is_news = old.edition.is_some() && old.methods != new.methods;
            *old = new.into();
            is_news
        });
        self.catalogue.borrow().clone()
    }

    async fn use_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Result<CallToolResult, ErrorData>, Refusal> {
        let arguments = arguments.unwrap_or_default();
        let text = match Own::ALL.into_iter().find(|own| own.name() == name) {
            Some(Own::Status) => looks::status(&self.line).await?,
            Some(Own::Log) => looks::log(&self.line, read(arguments)?).await?,
            Some(Own::Inbox) => looks::inbox(&self.line).await?,
            Some(Own::Cancel) => self.cancel(read(arguments)?).await?,
            Some(Own::Result) => return self.result(read(arguments)?, context).await.map(Ok),
            None => {
                let catalogue = self.catalogue().await?;
                let Some(method) = catalogue.methods.get(&*name) else {
                    return Ok(Err(ErrorData::invalid_params(catalogue.lacks(&name), None)));
                };
                return self.call(method.chirp(arguments)?, context).await.map(Ok);
            }
        };
        Ok(Ok(verdict::said(text)))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
        .with_server_info(Implementation::new("garden", wire::VERSION))
        .with_instructions(INSTRUCTIONS)
    }

    /// In one page, since some clients never ask for a second.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        match self.catalogue().await {
            Ok(catalogue) => Ok(ListToolsResult::with_all_items(catalogue.tools())),
            Err(refusal) => Err(ErrorData::internal_error(refusal.to_string(), None)),
        }
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let refused =
            |why: Refusal| Ok(CallToolResult::error(vec![ContentBlock::text(why.to_string())]));
        self.use_tool(request, &context).await.unwrap_or_else(refused).map(Into::into)
    }

    /// A client that began with `initialize` hears of changes unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.catalogue.subscribe();
        while changes.changed().await.is_ok()
            && context.peer.notify_tool_list_changed().await.is_ok()
        {}
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.catalogue.subscribe();
        loop {
            tokio::select! {
                // It is not sent unless the client asked for it.
                Ok(()) = changes.changed() => drop(context.sink().notify_tool_list_changed().await),
                () = context.cancelled() => return Ok(()),
                () = self.ending.begins() => return Ok(()),
            }
        }
    }
}
