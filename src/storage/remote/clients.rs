//! Sets up the clients of buckets and of the web from the environment, and keeps their connections.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzure, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorage, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::multipart::MultipartStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};

use super::retry::scrubbed;

/// For a whole request. It must let a part go up a slow line that other parts are using.
const TIMEOUT: &str = "5m";

pub type Page<'a> = BoxFuture<'a, object_store::Result<PaginatedListResult>>;

/// What is needed of a bucket.
pub trait Client: ObjectStore + MultipartStore {
    fn page<'a>(&'a self, prefix: &'a str, options: PaginatedListOptions) -> Page<'a>;

    /// How to give keys for it.
    fn keys(&self) -> &'static str;
}

impl Client for AmazonS3 {
    fn page<'a>(&'a self, prefix: &'a str, options: PaginatedListOptions) -> Page<'a> {
        self.list_paginated(Some(prefix), options)
    }

    fn keys(&self) -> &'static str {
        "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_ENDPOINT_URL, or set \
         AWS_SKIP_SIGNATURE=true for a public bucket"
    }
}

impl Client for GoogleCloudStorage {
    fn page<'a>(&'a self, prefix: &'a str, options: PaginatedListOptions) -> Page<'a> {
        self.list_paginated(Some(prefix), options)
    }

    fn keys(&self) -> &'static str {
        "Check GOOGLE_APPLICATION_CREDENTIALS, or set GOOGLE_SKIP_SIGNATURE=true for a public bucket"
    }
}

impl Client for MicrosoftAzure {
    fn page<'a>(&'a self, prefix: &'a str, options: PaginatedListOptions) -> Page<'a> {
        self.list_paginated(Some(prefix), options)
    }

    fn keys(&self) -> &'static str {
        "Check AZURE_STORAGE_ACCOUNT_NAME, and AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN"
    }
}

fn connect(scheme: &str, bucket: &str) -> io::Result<Arc<dyn Client>> {
    // The library does not repeat a request whose answer is cut off, so `retry` repeats them all.
    let once = RetryConfig { max_retries: 0, ..Default::default() };
    let timeout = ClientConfigKey::Timeout;
    let client: object_store::Result<Arc<dyn Client>> = match scheme {
        "s3" => AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            .with_retry(once)
            .with_config(AmazonS3ConfigKey::Client(timeout), TIMEOUT)
            .build()
            .map(|client| Arc::new(client) as _),
        "gs" => GoogleCloudStorageBuilder::from_env()
            .with_bucket_name(bucket)
            .with_retry(once)
            .with_config(GoogleConfigKey::Client(timeout), TIMEOUT)
            .build()
            .map(|client| Arc::new(client) as _),
        "az" => MicrosoftAzureBuilder::from_env()
            .with_container_name(bucket)
            .with_retry(once)
            .with_config(AzureConfigKey::Client(timeout), TIMEOUT)
            .build()
            .map(|client| Arc::new(client) as _),
        #[cfg(test)]
        "memory" => Ok(super::tests::bucket(bucket)),
        _ => {
            return Err(io::Error::other(
                "sbfc knows the URLs s3://, gs://, az://, https:// and hf://. Give anything else as a path",
            ));
        }
    };
    client
        .map_err(|error| io::Error::other(format!("cannot set up a client ({})", scrubbed(&error))))
}

/// A bucket, and the settings that its client was made with. Python can change them between calls.
type Key = (String, Vec<(OsString, OsString)>);

#[derive(Default)]
pub struct Clients {
    buckets: Mutex<HashMap<Key, Arc<dyn Client>>>,
    web: OnceLock<Result<reqwest::Client, String>>,
}

impl Clients {
    pub fn bucket(&self, scheme: &str, bucket: &str) -> io::Result<Arc<dyn Client>> {
        let is_setting = |(name, _): &(OsString, OsString)| {
            let starts = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
            ["AWS_", "GOOGLE_", "AZURE_"].iter().any(starts)
        };
        let key =
            (format!("{scheme}://{bucket}"), std::env::vars_os().filter(is_setting).collect());
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = buckets.get(&key) {
            return Ok(client.clone());
        }
        Ok(buckets.entry(key).or_insert(connect(scheme, bucket)?).clone())
    }

    /// It follows no redirects, since `web` needs to see them.
    pub fn web(&self) -> io::Result<&reqwest::Client> {
        let build = || {
            reqwest::Client::builder()
                .user_agent(concat!("sbfc/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(Duration::from_secs(10))
                // Ranges on connections of their own are faster than on one of HTTP/2.
                .http1_only()
                .build()
                .map_err(|error| format!("cannot set up a client ({})", scrubbed(&error)))
        };
        self.web.get_or_init(build).as_ref().map_err(|problem| io::Error::other(&problem[..]))
    }
}
