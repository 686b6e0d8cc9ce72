//! What a task reads, in words.

use mapreduce_protocol::{Piece, TaskId};
use mapreduce_storage::output::layout::label_of_intermediate;

const MOST_NAMED_PIECES: usize = 3;

pub(super) fn describe_input(task: TaskId, pieces: &[&Piece]) -> String {
    if task.is_reduce() {
        return format!("part {} of the shuffle", task.index);
    }
    let Some(first) = pieces.first() else {
        return "nothing".into();
    };
    if let Some(range) = first.file_range()
        && let Some(label) = label_of_intermediate(&range.file.url)
    {
        return format!("from the result of {label}");
    }
    let named = pieces.iter().take(MOST_NAMED_PIECES);
    let named: Vec<_> = named.map(|piece| describe_piece(piece)).collect();
    let mut text = named.join(", ");
    if pieces.len() > named.len() {
        text += &format!(" and {} more", pieces.len() - named.len());
    }
    text
}

fn describe_piece(piece: &Piece) -> String {
    match piece {
        Piece::File(range) if piece.bytes() == range.file.size => range.file.url.clone(),
        Piece::File(range) => {
            format!(
                "{} (bytes {} to {})",
                range.file.url, range.start, range.end
            )
        }
        Piece::Numbers(numbers) => format!("the numbers {} up to {}", numbers.start, numbers.end),
        Piece::Custom(name) => name.clone(),
    }
}
