//! The two generations of OpenCode.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    V1,
    V2,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::V1 => "1.x",
            Self::V2 => "2.x",
        }
    }
}
