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
        let (bucket, path) = match url.split_once("://") {
            Some(("s3" | "s3a", rest)) => {
                let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
                if bucket.is_empty()
                    || !bucket
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
                {
                    return Err(format!("{url:?} has no valid bucket name"));
                }
                (Some(bucket.to_owned()), key.trim_end_matches('/'))
            }
            Some((scheme, _)) if scheme != "file" => {
                return Err(format!(
                    "{url:?}: {scheme}:// is not supported; use s3://, file:// or a path"
                ));
            }
            _ if url.is_empty() => return Err("the URL is empty".into()),
            local => {
                let path = local.map_or(url, |(_, path)| path);
                (
                    None,
                    if path.len() > 1 {
                        path.trim_end_matches('/')
                    } else {
                        path
                    },
                )
            }
        };
        Ok(Self {
            bucket,
            path: path.into(),
        })
    }

    /// Whether this is a place in the file system, and not in an object store.
    pub fn is_local(&self) -> bool {
        self.bucket.is_none()
    }

    /// Whether this is a path that still needs a base folder.
    pub fn is_relative(&self) -> bool {
        self.bucket.is_none() && !self.path.starts_with('/')
    }

    /// The location of `name` below this one.
    pub fn join(&self, name: &str) -> Self {
        let slash = if self.path.is_empty() || self.path.ends_with('/') || name.is_empty() {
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
        let rest = other
            .path
            .strip_prefix(&self.path)
            .filter(|_| self.bucket == other.bucket)?;
        let whole_name = rest.is_empty() || self.path.is_empty() || self.path.ends_with('/');
        if whole_name {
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
