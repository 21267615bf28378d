//! S3, Google Cloud Storage and Azure. A folder is the objects whose keys start with its name and a slash.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt};
use object_store::client::{HttpError, HttpErrorKind};
use object_store::list::PaginatedListOptions;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta, ObjectStoreExt, RetryError};

use super::clients::Client;
use super::download::{self, Origin, Response};
use super::retry::{Attempt, Failure, causes, patiently, retried, scrubbed};
use super::runtime::{shared, wait};
use super::upload::Upload;
use super::{stat_of, url_of};
use crate::storage::guard::Access;
use crate::storage::location::ends_with_slash;
use crate::storage::{CONCURRENT_REQUESTS, Contents, Entries, Pending, Stat, Store};

pub struct Buckets;

/// A key in a bucket.
#[derive(Clone)]
pub struct Place {
    pub client: Arc<dyn Client>,
    pub key: Key,
}

impl Place {
    fn of(path: &Path) -> io::Result<Self> {
        let url = url_of(path);
        let (bucket, key) = url.split();
        let key = Key::parse(key).ok().filter(|_| !bucket.is_empty()).ok_or_else(|| {
            io::Error::other("a URL needs a bucket, and its key cannot have //, . or .. as a part")
        })?;
        Ok(Self { client: shared()?.clients.bucket(url.scheme, bucket)?, key })
    }

    fn of_file(path: &Path) -> io::Result<Self> {
        let place = Self::of(path)?;
        if place.is_folder(path) { Err(ErrorKind::IsADirectory.into()) } else { Ok(place) }
    }

    fn is_folder(&self, path: &Path) -> bool {
        ends_with_slash(path) || self.key.as_ref().is_empty()
    }

    pub fn failure(&self, error: object_store::Error) -> Failure {
        let keys = self.client.keys();
        let answer = causes(&error).find_map(|cause| cause.downcast_ref::<RetryError>());
        if let Some((status, answer)) = answer.and_then(|it| Some((it.status()?, it))) {
            let code =
                answer.body().and_then(|body| body.split_once("<Code>")?.1.split('<').next());
            return Failure::of_status(status.as_u16(), code, keys);
        }
        let network = causes(&error).find_map(|cause| cause.downcast_ref::<HttpError>());
        match (network.map(HttpError::kind), &error) {
            (Some(HttpErrorKind::InvalidRequest), _) => Failure::lasting(
                ErrorKind::Other,
                "the endpoint or a key is not valid. An http:// endpoint needs AWS_ALLOW_HTTP=true, \
                 or the like for another store",
            ),
            // With no keys set, it is the machine's own credentials that cannot be reached.
            (Some(HttpErrorKind::Connect | HttpErrorKind::Timeout), _) => {
                let failure = Failure::of_network(&error, true);
                Failure { message: format!("{}. {keys}", failure.message), ..failure }
            }
            (Some(_), _) => Failure::of_network(&error, false),
            (None, _) if answer.is_some() => {
                Failure::of_status(301, Some("PermanentRedirect"), keys)
            }
            (None, object_store::Error::NotFound { .. }) => Failure::of_status(404, None, keys),
            (None, _) => Failure::lasting(ErrorKind::Other, scrubbed(&error)),
        }
    }

    /// Retries a request that is answered quickly.
    pub async fn ask<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        request: impl Fn() -> F,
    ) -> Attempt<T> {
        retried(|| patiently(async { request().await.map_err(|error| self.failure(error)) })).await
    }

    pub async fn head(&self) -> Attempt<ObjectMeta> {
        self.ask(|| self.client.head(&self.key)).await
    }

    fn prefix(&self) -> String {
        if self.key.as_ref().is_empty() { String::new() } else { format!("{}/", self.key) }
    }

    /// The objects below it, or only the first.
    async fn objects(&self, only_first: bool) -> Attempt<Vec<ObjectMeta>> {
        let (prefix, mut objects) = (self.prefix(), Vec::new());
        let mut options =
            PaginatedListOptions { max_keys: only_first.then_some(1), ..Default::default() };
        loop {
            let page = self.ask(|| self.client.page(&prefix, options.clone())).await?;
            objects.extend(page.result.objects);
            options.page_token = page.page_token.filter(|token| !token.is_empty());
            if options.page_token.is_none() || only_first && !objects.is_empty() {
                return Ok(objects);
            }
        }
    }

    async fn stat(self) -> io::Result<Stat> {
        let missing = match self.head().await {
            Ok(meta) => return Ok(stat_of(meta.size, meta.e_tag.as_deref())),
            Err(failure) if failure.is_transient => return Err(failure.into()),
            Err(failure) => failure,
        };
        // A listing's failure also comes with its cause, which that of a HEAD request cannot.
        match self.objects(true).await {
            Ok(objects) if !objects.is_empty() => Ok(Stat::Folder),
            Err(failure)
                if failure.kind != ErrorKind::PermissionDenied
                    || missing.kind != ErrorKind::NotFound =>
            {
                Err(failure.into())
            }
            _ => Err(missing.into()),
        }
    }

    /// Consoles and Hadoop mark a folder with an empty object whose key ends with a slash. The
    /// listing drops that slash, so such an object is told by what lies below it, or by asking.
    async fn without_folder_marks(&self, objects: Vec<ObjectMeta>) -> Attempt<Vec<ObjectMeta>> {
        let above = |object: &ObjectMeta| {
            let key = object.location.as_ref();
            key.match_indices('/').map(|(at, _)| key[..at].to_owned()).collect::<Vec<_>>()
        };
        let mut folders: BTreeSet<String> = objects.iter().flat_map(above).collect();
        folders.insert(self.key.to_string());
        let folders = &folders;
        let if_file = |object: ObjectMeta| async move {
            let name = object.location.filename().unwrap_or_default();
            if object.size == 0 && folders.contains(object.location.as_ref()) {
                return Ok(None);
            } else if object.size > 0
                || name == "_SUCCESS"
                || name.contains('.') && !name.contains('=')
            {
                return Ok(Some(object));
            }
            match (Self { key: object.location.clone(), ..self.clone() }).head().await {
                Err(failure) if failure.kind == ErrorKind::NotFound => Ok(None),
                outcome => outcome.map(|_| Some(object)),
            }
        };
        let all =
            futures_util::stream::iter(objects).map(if_file).buffer_unordered(CONCURRENT_REQUESTS);
        Ok(all.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    async fn list(self) -> io::Result<Entries> {
        let (objects, prefix) = (self.objects(false).await?, self.prefix());
        if objects.is_empty() {
            return Err(io::Error::new(ErrorKind::NotFound, "no such folder"));
        }
        let entry = |object: ObjectMeta| {
            let within = object.location.as_ref().strip_prefix(&prefix)?.into();
            Some((within, stat_of(object.size, object.e_tag.as_deref())))
        };
        Ok(self.without_folder_marks(objects).await?.into_iter().filter_map(entry).collect())
    }
}

impl Origin for Place {
    fn get(&self, range: Range<u64>) -> BoxFuture<'_, Attempt<Response>> {
        Box::pin(async move {
            let options = GetOptions::new().with_range(Some(range.clone()));
            let failure = match self.client.get_opts(&self.key, options).await {
                Ok(result) => {
                    let (len, version) = (Some(result.meta.size), result.meta.e_tag.clone());
                    let place = self.clone();
                    let body =
                        result.into_stream().map_err(move |error| place.failure(error)).boxed();
                    return Ok(Response { len, version, is_range: true, body });
                }
                Err(error) => self.failure(error),
            };
            // Stores have several ways to refuse a range that starts at the object's end or past it.
            if !failure.is_transient
                && failure.kind == ErrorKind::Other
                && let Ok(meta) = self.head().await
                && meta.size <= range.start
            {
                return Ok(Response::empty(meta.size, meta.e_tag));
            }
            Err(failure)
        })
    }
}

impl Store for Buckets {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let place = Place::of(path)?;
        if place.is_folder(path) { Ok(Stat::Folder) } else { wait(place.stat()) }
    }

    fn list(&self, folder: &Path, _: &dyn Fn(&Path) -> bool) -> io::Result<Entries> {
        wait(Place::of(folder)?.list())
    }

    fn open(&self, path: &Path) -> io::Result<Contents> {
        download::open(Place::of_file(path)?, path)
    }

    fn create(&self, path: &Path, _: Access) -> io::Result<Box<dyn Pending>> {
        Ok(Box::new(Upload::new(Place::of_file(path)?)))
    }

    fn check_writable(&self, path: &Path) -> io::Result<()> {
        Upload::new(Place::of_file(path)?).try_out()
    }

    fn check_folder(&self, path: &Path) -> io::Result<()> {
        Place::of(path).map(drop)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let place = Place::of_file(path)?;
        wait(async move { Ok(place.ask(|| place.client.delete(&place.key)).await?) })
    }
}
