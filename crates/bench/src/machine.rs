//! What a result was measured on.

use serde::{Deserialize, Serialize};
use vpxm_base::text::{counted, printable};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("{}, {}, {}", printable(cpu), counted(cores, "core"), printable(os))]
pub struct Machine {
    pub cpu: String,
    /// Those that this process may use.
    pub cores: usize,
    pub os: String,
}

impl Machine {
    pub fn this() -> Self {
        Self {
            cpu: cpu_name().map_or(std::env::consts::ARCH.into(), |name| name.trim().into()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            os: std::env::consts::OS.into(),
        }
    }
}

fn cpu_name() -> Option<String> {
    if cfg!(windows) {
        std::env::var("PROCESSOR_IDENTIFIER").ok()
    } else if cfg!(target_os = "macos") {
        let mut sysctl = std::process::Command::new("/usr/sbin/sysctl");
        String::from_utf8(sysctl.args(["-n", "machdep.cpu.brand_string"]).output().ok()?.stdout)
            .ok()
    } else {
        let text = std::fs::read_to_string("/proc/cpuinfo").ok()?;
        let line = text.lines().find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.into())
    }
}
