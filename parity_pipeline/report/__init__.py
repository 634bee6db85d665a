"""One result, rendered as terminal text, JSON, HTML, Markdown, JUnit and frames."""
