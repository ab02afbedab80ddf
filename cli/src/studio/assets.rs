//! The built page. `npm run build` in `cli/studio` writes these files.

use std::sync::Arc;

use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use axum::{Extension, Router};

use super::Studio;
use super::admission::Nonce;

const PAGE: &str = include_str!("../../studio/dist/index.html");
const SCRIPT: &[u8] = include_bytes!("../../studio/dist/studio.js.gz");
const STYLES: &[u8] = include_bytes!("../../studio/dist/studio.css.gz");
const LICENSES: &[u8] = include_bytes!("../../studio/dist/licenses.txt.gz");

pub fn routes() -> Router<Arc<Studio>> {
    let page = async |Extension(Nonce(nonce))| Html(PAGE.replace("STYLE_NONCE", &nonce));
    Router::new()
        .route("/", get(page))
        .route("/studio.js", compressed("text/javascript; charset=utf-8", SCRIPT))
        .route("/studio.css", compressed("text/css; charset=utf-8", STYLES))
        .route("/licenses.txt", compressed("text/plain; charset=utf-8", LICENSES))
}

fn compressed(media_type: &'static str, bytes: &'static [u8]) -> MethodRouter<Arc<Studio>> {
    get(move || async move { ([(CONTENT_TYPE, media_type), (CONTENT_ENCODING, "gzip")], bytes) })
}
