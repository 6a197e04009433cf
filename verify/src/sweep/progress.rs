//! Shows how far a run is, and what each piece of work that takes long is doing.
//!
//! A terminal gets a bar. Anything else, such as the log of a CI job, gets a line now and then.

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use std::cell::RefCell;
use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_secs(1);
/// Work that has taken this long is named.
const LONG: Duration = Duration::from_secs(3);
/// The oldest come first.
const MOST_NAMED: usize = 3;
/// The first line comes after so many ticks, and each later one after twice as many as the last, up to a limit.
const FIRST_LINE: u32 = 5;
const LONGEST_SILENCE: u32 = 120;

struct Task {
    name: String,
    started: Instant,
    /// What it is in, and how many inputs that has, or 0 if that is not known.
    stage: Mutex<(String, usize)>,
    done: AtomicUsize,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Task>>> = const { RefCell::new(None) };
}

pub struct Progress {
    bar: ProgressBar,
    tasks: Arc<Mutex<Vec<Weak<Task>>>>,
    /// Dropping it ends the thread that reports.
    _alive: Sender<()>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The work of this thread goes on to so many inputs of something else.
pub fn stage(name: impl Display, inputs: usize) {
    CURRENT.with_borrow(|task| {
        if let Some(task) = task {
            *locked(&task.stage) = (name.to_string(), inputs);
            task.done.store(0, Relaxed);
        }
    });
}

pub fn advance(inputs: usize) {
    CURRENT.with_borrow(|task| task.as_ref().map(|task| task.done.fetch_add(inputs, Relaxed)));
}

impl Task {
    fn describe(&self) -> String {
        let (done, name) = (HumanCount(self.done.load(Relaxed) as u64), &self.name);
        let stage = match &*locked(&self.stage) {
            (stage, _) if stage.is_empty() => String::new(),
            (stage, 0) => format!(", {done} inputs into {stage}"),
            (stage, all) => format!(", {done} of {} inputs through {stage}", HumanCount(*all as u64)),
        };
        format!("{name} for {}{stage}", HumanDuration(self.started.elapsed()))
    }
}

impl Progress {
    pub fn start(activity: &'static str, pieces: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix:9} {wide_bar} {pos}/{len} {eta}{msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(pieces as u64)
            .with_style(style)
            .with_prefix(activity)
            .with_finish(ProgressFinish::AndClear);
        let ((_alive, ended), tasks) = (mpsc::channel(), Arc::<Mutex<Vec<Weak<Task>>>>::default());
        let (shown, watched) = (bar.clone(), tasks.clone());
        std::thread::spawn(move || {
            let (mut silence, mut patience) = (0, FIRST_LINE);
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let running = Vec::from_iter(locked(&watched).iter().filter_map(Weak::upgrade));
                let long = running.iter().filter(|it| it.started.elapsed() > LONG).take(MOST_NAMED);
                let long = Vec::from_iter(long.map(|it| it.describe()));
                shown.set_message(String::from_iter(long.iter().map(|it| format!("\n{it}"))));
                silence += 1;
                if shown.is_hidden() && silence >= if long.is_empty() { LONGEST_SILENCE } else { patience } {
                    let details = String::from_iter(long.iter().map(|it| format!("; {it}")));
                    eprintln!("still {activity}: {} of {pieces} done{details}", shown.position());
                    (silence, patience) = (0, LONGEST_SILENCE.min(2 * patience));
                }
            }
        });
        Self { bar, tasks, _alive }
    }

    /// Does one piece of the work.
    pub fn of<T>(&self, name: String, work: impl FnOnce() -> T) -> T {
        let task = Arc::new(Task { name, started: Instant::now(), stage: Mutex::default(), done: 0.into() });
        locked(&self.tasks).retain(|it| it.strong_count() > 0);
        locked(&self.tasks).push(Arc::downgrade(&task));
        let (outer, result) = (CURRENT.replace(Some(task)), work());
        CURRENT.set(outer);
        self.bar.inc(1);
        result
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
