//! Makes a deep stack short enough to read.

/// The most calls in one round of a recursion that is folded.
const LONGEST_ROUND: usize = 8;
/// Fewer rounds than this are shown in full.
const FEWEST_ROUNDS: usize = 4;
/// Of a stack that is long even when folded, about so many lines are shown at each end.
const LINES_AT_EACH_END: usize = 20;

/// `stack` holds indexes of `calls`, which are whole lines.
pub fn folded(stack: &[u32], calls: &[Vec<u8>]) -> Vec<u8> {
    let (mut text, mut rest, mut lines) = (Vec::new(), stack, 0);
    while !rest.is_empty() {
        let (round, rounds) = recursion_at_top(rest).unwrap_or((1, 1));
        if lines >= LINES_AT_EACH_END && rest.len() > LINES_AT_EACH_END + 1 {
            text.extend_from_slice(format!("  ... {} more calls\n", rest.len() - LINES_AT_EACH_END).as_bytes());
            rest = &rest[rest.len() - LINES_AT_EACH_END..];
            continue;
        }
        rest[..round].iter().for_each(|&call| text.extend_from_slice(&calls[call as usize]));
        if rounds > 1 {
            let what = if round == 1 { "the call".into() } else { format!("the {round} calls") };
            text.extend_from_slice(format!("  ... {what} above, {} more times\n", rounds - 1).as_bytes());
        }
        (rest, lines) = (&rest[round * rounds..], lines + round);
    }
    text
}

/// How many calls a round has, and how many rounds there are.
#[inline(never)]
fn recursion_at_top(stack: &[u32]) -> Option<(usize, usize)> {
    (1..=LONGEST_ROUND).find_map(|round| {
        let repeated = stack.iter().zip(stack.get(round..)?).take_while(|(one, next)| one == next).count();
        Some((round, 1 + repeated / round)).filter(|&(_, rounds)| rounds >= FEWEST_ROUNDS)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(stack: impl IntoIterator<Item = u32>) -> String {
        let calls: Vec<Vec<u8>> = (0..1000).map(|call| format!("{call}\n").into()).collect();
        String::from_utf8(folded(&Vec::from_iter(stack), &calls)).unwrap()
    }

    #[test]
    fn rounds_are_counted_and_a_long_stack_keeps_both_ends() {
        assert_eq!(shown([1, 1, 1, 2]), "1\n1\n1\n2\n");
        assert_eq!(shown([0, 1, 1, 1, 1, 2]), "0\n1\n  ... the call above, 3 more times\n2\n");
        assert_eq!(
            shown([1, 2].repeat(9).into_iter().chain([1, 3])),
            "1\n2\n  ... the 2 calls above, 8 more times\n1\n3\n"
        );
        let long = shown(0..1000);
        assert!(
            long.starts_with("0\n") && long.contains("\n19\n  ... 960 more calls\n980\n") && long.ends_with("999\n")
        );
        assert!(shown((0..1000).flat_map(|call| [call; 5])).lines().count() < 60);
    }
}
