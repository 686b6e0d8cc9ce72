//! What a job's pods may do. These settings meet the `restricted` Pod Security level.

use k8s_openapi::api::core::v1::PodSecurityContext;
use serde_json::{Value, json};

use super::recipe::PodRecipe;

/// In a template, this id removes ours. So does null, but kubectl and Helm may drop that.
const NO_ID: i64 = -1;

pub fn of_pod(recipe: &PodRecipe, writes_users_volume: bool) -> Value {
    let user = recipe.settings.user;
    let mut context = json!({
        "runAsNonRoot": true,
        "runAsUser": user,
        "runAsGroup": user,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    // A fresh volume belongs to root until the kubelet hands it to this group. That changes the
    // group of all its files, so it is asked for only where it is needed.
    if writes_users_volume {
        context["fsGroup"] = json!(user);
        context["fsGroupChangePolicy"] = json!("OnRootMismatch");
    }
    context
}

/// Removes the ids that a template unsets, which a merge cannot do.
pub fn unset_ids(context: &mut PodSecurityContext, template_as_written: &Value) {
    let written = &template_as_written["spec"]["securityContext"];
    for (name, id) in [
        ("runAsUser", &mut context.run_as_user),
        ("runAsGroup", &mut context.run_as_group),
        ("fsGroup", &mut context.fs_group),
    ] {
        if written
            .get(name)
            .is_some_and(|value| value.is_null() || *value == NO_ID)
        {
            *id = None;
        }
    }
}

pub fn of_container() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
    })
}
