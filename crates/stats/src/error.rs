pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Table(#[from] yates_table::Error),
    /// `cause` and `fix` speak in the user's column names and never quote a cell or a level.
    #[error("{cause} {fix}")]
    Refused { fault: Fault, cause: String, fix: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    InvalidArgument,
    WrongColumnType,
    BadFormula,
    TooLittleData,
    ConstantResponse,
    NotEstimable,
    NotConverged,
    LimitExceeded,
    Cancelled,
}

impl Fault {
    pub fn error(self, cause: impl Into<String>, fix: impl Into<String>) -> Error {
        Error::Refused { fault: self, cause: cause.into(), fix: fix.into() }
    }
}
