//! Verdicts on reports that are built by hand.

#![cfg(test)]

mod figures;
mod findings;
mod loading;
mod matching;
mod migration;
mod omissions;
mod released;
mod support;
