//! Small kernels on which an optimisation is nearly legal. Each `corners/NAME.wir` says why, what follows the output
//! buffer among its arguments, and which words that buffer must start with at every level.

mod build_support;

use std::fs;

use build_support::Project;

#[test]
fn every_level_gives_the_right_words() {
    let paths: Vec<_> =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corners")).unwrap().collect();
    assert!(!paths.is_empty());
    for path in paths.into_iter().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        let expected: Vec<u32> = field("; gives: ").split(' ').map(|word| word.parse().unwrap()).collect();
        let project = Project::new(&[("kernel.wir", &text)]);
        project.write("zeros.bin", vec![0; 512]);
        for level in 0..=2 {
            let launch = "--kernel k --grid 1 --block 1 --device sim out:out.bin:512";
            project.succeeds(&format!(
                "run kernel.wir -O{level} --verify-each {launch} {}",
                field("; arguments: ")
            ));
            assert_eq!(
                project.words("out.bin")[..expected.len()],
                expected,
                "{} at -O{level}",
                path.display()
            );
        }
    }
}
