//! What a job's pods may do. These settings meet the `restricted` Pod Security level.

use serde_json::{Value, json};

/// The user and group `mapreduce` in our image.
const USER: i64 = 65532;

pub fn of_pod() -> Value {
    json!({
        "runAsNonRoot": true,
        "runAsUser": USER,
        "runAsGroup": USER,
        "seccompProfile": {"type": "RuntimeDefault"},
    })
}

pub fn of_container() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
    })
}
