//! The failure of a program that draws frames for us.

/// Its text is the summary, and then the output, each line indented.
#[derive(Debug, thiserror::Error)]
#[error("{summary}{}", self.tail())]
pub struct ProgramError {
    pub summary: String,
    /// The last lines that the program printed, such as a traceback.
    pub output: Vec<String>,
}

impl ProgramError {
    fn tail(&self) -> String {
        self.output.iter().map(|line| format!("\n  {line}")).collect()
    }

    /// Any error's text without a program's output, and that output.
    pub fn split(error: &anyhow::Error) -> (String, Vec<String>) {
        let text = format!("{error:#}");
        let Some(failure) = error.downcast_ref::<Self>() else { return (text, Vec::new()) };
        (text.strip_suffix(&failure.tail()).unwrap_or(&text).into(), failure.output.clone())
    }
}
