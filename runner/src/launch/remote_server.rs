// The `main` of a Rust program that answers the requests of remote.c, with the functions of `FUNCTIONS`.

type Function = unsafe extern "C" fn(*const *mut u64, usize);

fn receive(count: u64) -> std::io::Result<Vec<u64>> {
    let mut bytes = vec![0; 8 * count as usize];
    std::io::Read::read_exact(&mut std::io::stdin(), &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
}

fn main() -> std::io::Result<()> {
    use std::{io::Write, os::fd::FromRawFd};
    // SAFETY: nothing else writes there. Unlike `stdout`, a file does not look for the ends of lines.
    let mut output = unsafe { std::fs::File::from_raw_fd(1) };
    while let Ok(header) = receive(3) {
        let mut buffers = receive(header[2])?.into_iter().map(receive).collect::<Result<Vec<_>, _>>()?;
        let addresses = Vec::from_iter(buffers.iter_mut().map(|it| it.as_mut_ptr()));
        // SAFETY: the function was written for these buffers.
        unsafe { FUNCTIONS[header[0] as usize](addresses.as_ptr(), header[1] as usize) };
        for buffer in &buffers {
            // SAFETY: these are the bytes of its words.
            output.write_all(unsafe { std::slice::from_raw_parts(buffer.as_ptr().cast(), 8 * buffer.len()) })?;
        }
    }
    Ok(())
}
