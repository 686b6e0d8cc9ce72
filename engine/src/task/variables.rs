//! The environment variables that tell a command about its task.

use super::context::Context;

/// Hadoop Streaming's variables, under their present and their older names, and our own.
pub(super) fn of_task(context: &Context) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    let mut set = |names: &[&str], value: &dyn ToString| {
        for name in names {
            variables.push((name.to_string(), value.to_string()));
        }
    };
    let task = context.task.name_as(&context.stage.label, context.number());
    let attempt = format!("{task}-{:x}", context.attempt);
    let temporary = context.scratch.join("tmp");
    set(&["mapreduce_job_id", "mapred_job_id"], &context.job_id);
    // With `reuse`, a map of files must give the same output however many others there are.
    if context.steady_number.is_none() {
        set(&["mapreduce_job_maps"], &context.batch.maps);
    }
    set(
        &["mapreduce_job_reduces", "mapred_reduce_tasks"],
        &context.batch.reduces,
    );
    set(
        &["mapreduce_job_local_dir", "job_local_dir", "TMPDIR"],
        &temporary.display(),
    );
    set(&["mapreduce_task_attempt_id", "mapred_task_id"], &attempt);
    set(&["mapreduce_task_id", "mapred_tip_id"], &task);
    set(
        &["mapreduce_task_partition", "mapred_task_partition"],
        &context.number(),
    );
    set(
        &[
            "mapreduce_task_ismap",
            "mapreduce_task_is_map",
            "mapred_task_is_map",
        ],
        &!context.task.is_reduce(),
    );
    set(
        &["mapreduce_task_output_dir", "mapred_work_output_dir"],
        &context.side_folder.display(),
    );
    set(&["MAPREDUCE_ROUND"], &context.stage.round);
    for (counter, total) in &context.batch.last_counters {
        let counter = counter.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        set(&[&format!("MAPREDUCE_COUNTER_{counter}")], total);
    }
    for (name, value) in context.stage.params.iter().flat_map(|params| &params.0) {
        // Under the name as it is written, and in capitals as variables usually are.
        for name in [name.to_uppercase(), name.clone()] {
            set(&[&format!("MAPREDUCE_PARAM_{name}")], value);
        }
    }
    variables
}
