use millrace::{Mapper, Output, Record, Reducer, Result, Values, Worker};

#[derive(Clone)]
struct Words;

impl Mapper for Words {
    type Key = Vec<u8>;
    type Value = u64;

    fn map(&mut self, record: Record, out: &mut Output<Vec<u8>, u64>) -> Result<()> {
        let words = record.line().split(u8::is_ascii_whitespace);
        words.filter(|word| !word.is_empty()).try_for_each(|word| out.emit(word, 1))
    }
}

#[derive(Clone)]
struct Total;

impl Reducer for Total {
    type Key = Vec<u8>;
    type Value = u64;
    type OutKey = Vec<u8>;
    type OutValue = u64;

    fn reduce(
        &mut self,
        word: Vec<u8>,
        counts: &mut Values<Vec<u8>, u64>,
        out: &mut Output<Vec<u8>, u64>,
    ) -> Result<()> {
        out.emit(word, counts.sum::<u64>())
    }
}

fn main() -> std::process::ExitCode {
    Worker::new().mapper("words", Words).reducer("total", Total).main()
}
