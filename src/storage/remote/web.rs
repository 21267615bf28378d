//! Files on web servers, signed URLs among them.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use reqwest::{Method, StatusCode};
use url::Url;

use super::download::{self, Origin, Response};
use super::retry::{Attempt, Failure, patiently, retried};
use super::runtime::{shared, wait};
use super::{stat_of, url_of};
use crate::storage::{Contents, Entries, Stat, Store};

const MOST_REDIRECTS: usize = 10;

pub struct Web;

/// An address, and what to say to its server.
pub struct Resource {
    url: Url,
    /// For this server only, and not for another that it redirects to.
    token: Option<String>,
    /// What to advise if access is denied.
    keys: &'static str,
    /// Where the last redirects led. Going there directly saves a round trip for each range.
    redirected: Mutex<Option<Url>>,
}

pub fn header<'a>(response: &'a reqwest::Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn broken(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    Failure { is_transient: !error.is_builder(), ..Failure::of_network(&error, error.is_connect()) }
}

impl Resource {
    pub fn new(url: Url, token: Option<String>, keys: &'static str) -> Self {
        Self { url, token, keys, redirected: Mutex::default() }
    }

    fn of(path: &Path) -> io::Result<Self> {
        let url = url_of(path);
        let url =
            Url::parse(&format!("{}://{}", url.scheme, url.rest)).map_err(io::Error::other)?;
        Ok(Self::new(url, None, "If the URL is signed, it may have expired"))
    }

    /// Makes a request, and follows redirects until `is_enough` accepts one.
    pub async fn request(
        &self,
        (method, start): (Method, Option<Url>),
        range: Option<&Range<u64>>,
        is_enough: impl Fn(&reqwest::Response) -> bool,
    ) -> Attempt<reqwest::Response> {
        let mut url = start.unwrap_or_else(|| self.url.clone());
        for _ in 0..MOST_REDIRECTS {
            let request = shared()?.clients.web()?.request(method.clone(), url.clone());
            let mut request = request.header("accept-encoding", "identity");
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == self.url.origin()) {
                request = request.bearer_auth(token);
            }
            if let Some(Range { start, end }) = range {
                let last = if *end == u64::MAX { String::new() } else { (end - 1).to_string() };
                request = request.header("range", format!("bytes={start}-{last}"));
            }
            let response = request.send().await.map_err(broken)?;
            let status = response.status();
            match header(&response, "location").and_then(|next| url.join(next).ok()) {
                Some(_) if status.is_redirection() && is_enough(&response) => return Ok(response),
                Some(next) if status.is_redirection() => url = next,
                _ if status.is_success() || status == StatusCode::RANGE_NOT_SATISFIABLE => {
                    return Ok(response);
                }
                _ => {
                    let seconds = header(&response, "retry-after").and_then(|it| it.parse().ok());
                    let code = header(&response, "x-error-code");
                    let failure = Failure::of_status(status.as_u16(), code, self.keys);
                    return Err(Failure {
                        retry_after: seconds.map(Duration::from_secs),
                        ..failure
                    });
                }
            }
        }
        Err(Failure::lasting(ErrorKind::Other, "the server redirects in a loop"))
    }

    async fn get_range(&self, range: Range<u64>) -> Attempt<Response> {
        let redirected = || self.redirected.lock().unwrap_or_else(PoisonError::into_inner);
        let known = redirected().clone();
        let response =
            match self.request((Method::GET, known.clone()), Some(&range), |_| false).await {
                // Such an address is signed for a while only.
                Err(failure) if known.is_some() && !failure.is_transient => {
                    self.request((Method::GET, None), Some(&range), |_| false).await?
                }
                outcome => outcome?,
            };
        *redirected() =
            Some(response.url().clone()).filter(|url| url.origin() != self.url.origin());

        let version =
            header(&response, "etag").or(header(&response, "last-modified")).map(String::from);
        // "bytes 0-99/1234", or "bytes */1234" for a range past the end.
        let content_range = header(&response, "content-range")
            .and_then(|text| text.strip_prefix("bytes ")?.split_once('/'))
            .and_then(|(range, len)| {
                Some((range.split('-').next()?.parse::<u64>().ok(), len.parse().ok()?))
            });
        let (len, is_range) = match (response.status(), content_range) {
            (StatusCode::RANGE_NOT_SATISFIABLE, _) if range.start == 0 => {
                return Ok(Response::empty(0, version));
            }
            (StatusCode::RANGE_NOT_SATISFIABLE, _) => return Err(Failure::changed()),
            (StatusCode::PARTIAL_CONTENT, Some((start, len))) if start == Some(range.start) => {
                (Some(len), true)
            }
            (StatusCode::PARTIAL_CONTENT, _) => {
                return Err(Failure::lasting(
                    ErrorKind::Other,
                    "the server sent another range than was asked for",
                ));
            }
            _ => (response.content_length(), false),
        };
        // A login page, or a page about the file, would otherwise be classified line by line.
        let mut may_be_page = range.start == 0
            && header(&response, "content-type").is_some_and(|it| it.starts_with("text/html"))
            && !self.url.path().contains(".htm");
        let body = response.bytes_stream().map(move |piece| match piece.map_err(broken)? {
            first
                if std::mem::take(&mut may_be_page)
                    && first.trim_ascii_start().starts_with(b"<") =>
            {
                let problem = "the server sent a web page. Give the address of the file itself";
                Err(Failure::lasting(ErrorKind::Other, problem))
            }
            piece => Ok(piece),
        });
        Ok(Response { len, version, is_range, body: body.boxed() })
    }
}

impl Origin for Resource {
    fn get(&self, range: Range<u64>) -> BoxFuture<'_, Attempt<Response>> {
        Box::pin(self.get_range(range))
    }
}

impl Store for Web {
    /// A URL that is signed for GET cannot be used for HEAD.
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let resource = Resource::of(path)?;
        wait(async move {
            let Response { len, version, .. } = retried(|| patiently(resource.get(0..1))).await?;
            Ok(len.map_or(Stat::Stream, |len| stat_of(len, version.as_deref())))
        })
    }

    fn list(&self, _: &Path, _: &dyn Fn(&Path) -> bool) -> io::Result<Entries> {
        Err(io::Error::other("a web server's folders cannot be listed. Name the files"))
    }

    fn open(&self, path: &Path) -> io::Result<Contents> {
        download::open(Resource::of(path)?, path)
    }
}
