//! Chains each triangle's pieces, so that they share its set-up. That costs a fraction of sorting them.

use std::hint::select_unpredictable;

use super::pieces::Piece;

/// A triangle that another has pushed out of this many starts a second chain, which costs only time.
const RECENT: usize = 512;

/// Links each piece to its triangle's next, and the last to itself. Lists the first of each chain.
/// No piece may be the background's.
pub fn link(pieces: &mut [Piece], firsts: &mut Vec<u16>) {
    firsts.resize(pieces.len(), 0);
    let (mut recent, mut count) = ([(0, 0); RECENT], 0);
    for index in 0..pieces.len() {
        let (id, own) = (pieces[index].id, index as u16);
        let (last_id, last) = std::mem::replace(&mut recent[slot(id)], (id, own));
        pieces[index].next = own;
        pieces[usize::from(select_unpredictable(last_id == id, last, own))].next = own;
        firsts[count] = own;
        count += usize::from(last_id != id);
    }
    firsts.truncate(count);
}

/// Scatters the ids, as each draw's begin at a round number.
fn slot(id: i32) -> usize {
    ((id as u32).wrapping_mul(0x9e37_79b9) >> (32 - RECENT.ilog2())) as usize
}
