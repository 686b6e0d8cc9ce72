use mapreduce_protocol::{MapOutput, Segment};
use mapreduce_storage::Result;
use std::{fs, path::Path};

use super::{PackFile, PackWriter};
use crate::results::Located;

/// For each part, its segments: a member and that member's bytes.
type Content = Vec<Vec<(u32, Vec<u8>)>>;

fn write(path: &Path, content: &Content) -> PackFile {
    let url = format!("file://{}", path.display());
    let mut writer = PackWriter::create(&url, &vec![MapOutput::default(); 3], None).unwrap();
    for part in content {
        let locate = |(member, bytes): &(u32, Vec<u8>)| Located {
            output: *member,
            segment: Segment {
                length: bytes.len() as u64,
                ..Segment::default()
            },
        };
        let segments: Vec<_> = part.iter().map(locate).collect();
        writer.begin_part(&segments).unwrap();
        for (_, bytes) in part {
            writer.write(bytes).unwrap();
        }
    }
    PackFile {
        pack: writer.finish().unwrap(),
        parts: content.len() as u32,
        settings: None,
    }
}

fn read(file: &PackFile, part: u32, members: &[u32]) -> Result<Vec<(u32, Vec<u8>)>> {
    let (segments, mut reader) = file.open_part(part, members)?;
    let mut bytes = Vec::new();
    while !reader.is_done() {
        bytes.extend_from_slice(&reader.read_chunk()?);
    }
    let mut found = Vec::new();
    for Located { output, segment } in segments {
        let own = bytes.drain(..segment.length as usize).collect();
        found.push((members[output as usize], own));
    }
    assert!(bytes.is_empty());
    Ok(found)
}

#[test]
fn any_members_of_any_part_read_back() {
    let large = |period: usize| (0..1_500_000).map(|at| (at % period) as u8).collect();
    let content = vec![
        vec![(0, b"a".into()), (0, b"bb".into()), (2, b"c".into())],
        vec![],
        vec![(0, large(251)), (1, large(241)), (2, b"d".into())],
    ];
    let folder = tempfile::tempdir().unwrap();
    let file = write(&folder.path().join("pack"), &content);
    for members in [&[0, 1, 2][..], &[2, 0], &[1], &[0, 0]] {
        for (part, segments) in (0..).zip(&content) {
            let mut expected = Vec::new();
            for segment in segments {
                let asked = members.iter().filter(|member| **member == segment.0);
                expected.extend(asked.map(|_| segment.clone()));
            }
            assert!(read(&file, part, members).unwrap() == expected);
        }
    }
}

#[test]
fn damage_to_any_byte_of_the_index_shows() {
    const DATA: u8 = 0xee;
    let content = vec![vec![(0, vec![DATA]), (2, vec![DATA])], vec![]];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pack");
    let file = write(&path, &content);
    let is_refused = |file: &PackFile| (0..2).any(|part| read(file, part, &[0, 2]).is_err());
    assert!(!is_refused(&file));

    let mut another = file.clone();
    another.pack.seal += 1;
    assert!(is_refused(&another));

    let sound = fs::read(&path).unwrap();
    for at in (0..sound.len()).filter(|at| sound[*at] != DATA) {
        let mut damaged = sound.clone();
        damaged[at] ^= 1;
        fs::write(&path, damaged).unwrap();
        assert!(is_refused(&file), "byte {at}");
    }
    fs::write(&path, &sound[..sound.len() - 1]).unwrap();
    assert!(is_refused(&file));
}
