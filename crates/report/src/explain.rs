//! A worked example for each cause. The tests compile both halves of every one.

macro_rules! pages {
    ($($cause:literal),*) => { [$(($cause, include_str!(concat!("explain/", $cause, ".md")))),*] };
}

const PAGES: [(&str, &str); 12] = pages![
    "address-cast",
    "address-compared",
    "address-merged",
    "address-stored",
    "atomic",
    "dynamic-index",
    "not-optimised",
    "out-of-bounds",
    "passed-to-call",
    "pinned",
    "recursion",
    "volatile"
];

/// Markdown that explains a cause, with a kernel that has it and the same kernel mended.
pub fn explain(cause: &str) -> Option<&'static str> {
    PAGES.iter().find(|(keyword, _)| *keyword == cause).map(|(_, page)| *page)
}

/// The causes that [`explain`] knows.
pub fn explained_causes() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|(keyword, _)| *keyword)
}
