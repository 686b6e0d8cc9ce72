//! Generates the gRPC services with protox, so that no system protoc is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=proto");
    #[cfg(feature = "grpc")]
    tonic_prost_build::configure()
        .bytes(".mapreduce.Chunk.data")
        .compile_fds(protox::compile(["services.proto"], ["proto"])?)?;
    Ok(())
}
