//! URLs as users write them. Nothing is percent-decoded: a name is the text that it shows.

use std::fmt;

/// A place in a file system or in S3.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The S3 bucket, or none for the file system.
    pub bucket: Option<String>,
    /// The key, or the file's path. It has no slash at its end.
    pub path: String,
}

impl Location {
    /// Reads `s3://`, `s3a://`, `file://` or a plain path.
    pub fn parse(url: &str) -> Result<Self, String> {
        match url.split_once("://") {
            Some(("s3" | "s3a", rest)) => {
                Self::in_bucket(rest).ok_or_else(|| format!("{url:?} has no valid bucket name"))
            }
            Some(("file", path)) => Ok(Self::in_file_system(path)),
            Some((scheme, _)) => Err(format!(
                "{url:?}: {scheme}:// is not supported; use s3://, file:// or a path"
            )),
            None if url.is_empty() => Err("the URL is empty".into()),
            None => Ok(Self::in_file_system(url)),
        }
    }

    fn in_bucket(bucket_and_key: &str) -> Option<Self> {
        let (bucket, key) = bucket_and_key
            .split_once('/')
            .unwrap_or((bucket_and_key, ""));
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        if bucket.is_empty() || !bucket.chars().all(is_allowed) {
            return None;
        }
        Some(Self {
            bucket: Some(bucket.into()),
            path: key.trim_end_matches('/').into(),
        })
    }

    fn in_file_system(path: &str) -> Self {
        let path = match path {
            "/" => path,
            _ => path.trim_end_matches('/'),
        };
        Self {
            bucket: None,
            path: path.into(),
        }
    }

    /// Whether a name below this location follows it with no slash in between.
    fn is_root(&self) -> bool {
        self.path.is_empty() || self.path.ends_with('/')
    }

    /// Whether this is a place in the file system, and not in an object store.
    pub fn is_local(&self) -> bool {
        self.bucket.is_none()
    }

    /// Whether this is a path that still needs a base folder.
    pub fn is_relative(&self) -> bool {
        self.is_local() && !self.path.starts_with('/')
    }

    /// The location of `name` below this one.
    pub fn join(&self, name: &str) -> Self {
        let slash = if self.is_root() || name.is_empty() {
            ""
        } else {
            "/"
        };
        Self {
            bucket: self.bucket.clone(),
            path: format!("{}{slash}{name}", self.path),
        }
    }

    /// The rest of `other`'s path, if it is this location or lies below it.
    pub fn relative<'a>(&self, other: &'a Self) -> Option<&'a str> {
        if self.bucket != other.bucket {
            return None;
        }
        let rest = other.path.strip_prefix(&self.path)?;
        if rest.is_empty() || self.is_root() {
            Some(rest)
        } else {
            rest.strip_prefix('/')
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.bucket {
            Some(bucket) => write!(f, "s3://{bucket}/{}", self.path),
            None if self.is_relative() => f.write_str(&self.path),
            None => write!(f, "file://{}", self.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_text() {
        for (url, shown) in [
            ("s3a://b/a%20 #é/", "s3://b/a%20 #é"),
            ("/a/b/", "file:///a/b"),
            ("file:///", "file:///"),
            ("a/*", "a/*"),
        ] {
            assert_eq!(Location::parse(url).unwrap().to_string(), shown);
        }
        for url in ["", "s3://", "hdfs://a/b", "s3://user:key@b/c"] {
            assert!(Location::parse(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_longer_name_is_not_below() {
        let at = |url| Location::parse(url).unwrap();
        assert_eq!(
            at("s3://b/out").relative(&at("s3://b/out/x/y")),
            Some("x/y")
        );
        assert_eq!(at("s3://b").relative(&at("s3://b/out")), Some("out"));
        assert_eq!(at("s3://b/out").relative(&at("s3://b/output")), None);
        assert_eq!(at("s3://b/out").relative(&at("s3://c/out")), None);
    }
}
