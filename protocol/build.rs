//! Generates the messages with protox, so that no system protoc is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=proto");
    let grpc = std::env::var_os("CARGO_FEATURE_GRPC").is_some();
    let files = protox::compile(
        ["task.proto", "cluster.proto", "slot.proto", "journal.proto"],
        ["proto"],
    )?;
    tonic_prost_build::configure()
        .build_client(grpc)
        .build_server(grpc)
        .btree_map(".")
        .bytes(".mapreduce.Chunk.data")
        .bytes(".mapreduce.ReadReply.data")
        .boxed(".mapreduce.TaskError.bad_map")
        .type_attribute(".mapreduce.TaskId", "#[derive(PartialOrd, Ord)]")
        .compile_fds(files)?;
    Ok(())
}
