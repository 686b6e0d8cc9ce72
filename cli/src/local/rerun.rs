//! What a user can do after a run was interrupted.

use mapreduce_master::Config;

use crate::display::{shell_command, shell_word};

const RESUME_FLAG: &str = "--resume";

/// The advice to print if a run with this configuration does not finish.
pub(super) fn advice(config: &Config) -> Vec<String> {
    let mut words: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let can_resume = config.fingerprint.is_some();
    if can_resume && config.job.runs_users_code() && !words.iter().any(|word| word == RESUME_FLAG) {
        insert_flag(&mut words);
    }
    let command = shell_command(words.iter().map(String::as_str));
    let rerun = if can_resume {
        format!("To go on from its finished work: {command}")
    } else {
        format!("To start it afresh: {command}")
    };
    let output = shell_word(&config.job.output.url);
    vec![rerun, format!("To drop its work: mapreduce clean {output}")]
}

/// The flag goes last, unless `--` would make it a file's name there.
fn insert_flag(words: &mut Vec<String>) {
    let end_of_flags = words.iter().position(|word| word == "--");
    words.insert(end_of_flags.unwrap_or(words.len()), RESUME_FLAG.into());
}
