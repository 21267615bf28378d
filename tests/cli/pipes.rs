//! Behaviour inside a shell pipeline.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::scratch::Scratch;

/// Only turns a hang into a failure; nothing here measures speed.
const PATIENCE: Duration = Duration::from_secs(120);

fn spawn(here: &Scratch, arguments: &str) -> Child {
    here.command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn unless_it_hangs<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(PATIENCE).expect("it hung or panicked")
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_file_does_not_stay_in_memory() {
    use std::io::Read;

    const SIZE: usize = 160 << 20;
    let scratch = Scratch::new();
    let line = format!("{:99}\n", "rain");
    scratch.write("large.txt", line.repeat(SIZE / line.len()));
    let mut command = scratch.command("predict -q --threads 1 topics.sbfc large.txt");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    // With a tenth of its labels unread, the command has yet to end.
    let (mut stdout, mut labels) = (child.stdout.take().unwrap(), vec![0; SIZE / 100 * 8 / 10 * 9]);
    stdout.read_exact(&mut labels).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    stdout.read_to_end(&mut labels).unwrap();
    assert!(child.wait().unwrap().success() && labels == b"weather\n".repeat(SIZE / 100));
    let peak_kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak_kib.parse::<usize>().unwrap() << 10 < SIZE / 3 * 2, "{peak_kib} KiB");
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let here = Scratch::new();
    for threads in [1, 3] {
        let mut child = spawn(&here, &format!("predict topics.sbfc --threads {threads}"));
        unless_it_hangs(move || {
            let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
            for (line, label) in [("(", ""), ("rain", "weather"), ("goal", "sport")] {
                writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
                assert_eq!(answers.next().unwrap().unwrap(), label);
            }
            assert!(child.wait().unwrap().success());
        });
    }
}

#[test]
fn a_bad_record_ends_the_run_while_stdin_stays_open() {
    let here = Scratch::new();
    let mut child = spawn(&here, "predict topics.sbfc --threads 2");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"rain\n\xFF\n").unwrap();
    let output = unless_it_hangs(|| child.wait_with_output().unwrap());
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"weather\n"[..]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let here = Scratch::new();
    here.write("long.txt", "rain\n".repeat(500_000));
    let mut child = spawn(&here, "predict topics.sbfc long.txt");
    drop(child.stdout.take());
    let output = unless_it_hangs(|| child.wait_with_output().unwrap());
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let here = Scratch::new();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = here.command("predict topics.sbfc test.txt").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
    here.refuses("train train.txt -o /dev/full", "No space left");
}

#[test]
#[cfg(target_os = "linux")]
fn writing_to_a_descriptor_by_name_keeps_what_was_there() {
    let here = Scratch::new();
    here.write("log.txt", "earlier\n");
    let log = std::fs::File::options().append(true).open(here.path("log.txt")).unwrap();
    assert!(
        here.command("predict topics.sbfc test.txt -q -o /dev/stdout")
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert!(here.read("log.txt").starts_with(b"earlier\nsport\n"));
}
