//! Sends an open file over a socket. Giving it to a child directly would take a `fork`, whose cost
//! grows with the runtime's memory.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage, recvmsg,
    sendmsg,
};

use super::os;

const ROOM: usize = rustix::cmsg_space!(ScmRights(1));

pub fn send(socket: impl AsFd, file: impl AsFd) -> io::Result<()> {
    let (mut room, files) = ([MaybeUninit::uninit(); ROOM], [file.as_fd()]);
    let mut parcel = SendAncillaryBuffer::new(&mut room);
    parcel.push(SendAncillaryMessage::ScmRights(&files));
    // A file cannot travel without a byte.
    sendmsg(socket, &[IoSlice::new(&[0])], &mut parcel, os::NO_SIGPIPE)?;
    Ok(())
}

pub fn receive(socket: impl AsFd) -> io::Result<OwnedFd> {
    let mut room = [MaybeUninit::uninit(); ROOM];
    let mut parcel = RecvAncillaryBuffer::new(&mut room);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut parcel, os::CLOSE_ON_EXEC)?;
    let file = parcel.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    file.ok_or_else(|| io::Error::other("the runtime sent no standard input"))
}
