//! Shows on a terminal that long work is going on.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// Quicker work shows nothing.
const INTERVAL: Duration = Duration::from_secs(1);
/// A longer line might wrap, and could then not be erased.
const MAX_COLUMNS: usize = 60;

/// Does `work`, with a line on stderr that counts the seconds and is gone afterwards.
pub(crate) fn during<T>(doing: impl FnOnce() -> String, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return work();
    }
    show(&doing(), io::stderr(), INTERVAL, work)
}

fn show<T>(doing: &str, mut terminal: impl Write + Send, interval: Duration, work: impl FnOnce() -> T) -> T {
    let doing: String = doing.chars().filter(|c| !c.is_control()).take(MAX_COLUMNS).collect();
    let (started, (working, finished)) = (Instant::now(), mpsc::channel::<()>());
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut eraser = "";
            while finished.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                eraser = "\x1b[K";
                let _ = write!(terminal, "{doing}: {} s{eraser}\r", started.elapsed().as_secs());
            }
            let _ = terminal.write_all(eraser.as_bytes());
        });
        let _working = working;
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn only_long_work_shows_and_its_line_is_erased() {
        let mut quick = Vec::new();
        assert_eq!(show("quick", &mut quick, Duration::from_secs(3600), || 7), 7);
        assert!(quick.is_empty());

        let (mut screen, terminal) = io::pipe().unwrap();
        let (mut start, mut rest) = ([0; 6], String::new());
        show("slow\n", terminal, Duration::from_millis(1), || screen.read_exact(&mut start).unwrap());
        screen.read_to_string(&mut rest).unwrap();
        assert!(&start == b"slow: " && rest.ends_with(" s\x1b[K\r\x1b[K"), "{rest:?}");
    }
}
