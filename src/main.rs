fn main() -> std::process::ExitCode {
    rtt_render::command_line()
}
