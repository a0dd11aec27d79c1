//! The code under which callers see each of the errors.

use ocmcp_base::error::{Code, Error};

use crate::error::Error as Tree;

impl From<Tree> for Error {
    fn from(error: Tree) -> Self {
        let code = match error {
            Tree::NotAFolder { .. } => Code::CwdNotExists,
            Tree::ProtectedFolder { .. }
            | Tree::FolderNotAllowed { .. }
            | Tree::BadAttachment { .. }
            | Tree::StateInsideProject { .. }
            | Tree::GitEntry { .. } => Code::GuardRefused,
            Tree::BadScope { .. } | Tree::OtherProject { .. } => Code::InvalidArgument,
            Tree::TooManyFiles { .. }
            | Tree::TooMuchContent { .. }
            | Tree::TooLargeToCopy { .. }
            | Tree::MountInside { .. }
            | Tree::ContentNotKept { .. } => Code::LimitExceeded,
            Tree::NoRecord { .. } | Tree::NoBaseline { .. } | Tree::NotHeld { .. } => {
                Code::NotFound
            }
            Tree::AlreadyUndone { .. } | Tree::EditedSince { .. } | Tree::Conflict { .. } => {
                Code::Conflict
            }
            _ => Code::StoreUnavailable,
        };
        code.error(&error).next(error.next_step())
    }
}
