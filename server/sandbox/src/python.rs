//! Keeps Python working in a copy that does not stand at the project's path.
//!
//! A virtual environment's scripts name its interpreter by the full path, and an editable install names the
//! project's code in the same way.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::plan::Plan;
use crate::policy::{Tree, folder_in};

/// Lets commands read the project's environments, and puts the copy's code where the project's would be imported.
pub fn import_from_copy(plan: &mut Plan) {
    let Tree::Copy { project, .. } = &plan.policy.tree else { return };
    let active = folder_in(&plan.policy.environment, "VIRTUAL_ENV");
    let (nested, elsewhere): (Vec<_>, Vec<_>) =
        active.into_iter().partition(|folder| folder.starts_with(project));
    let is_environment =
        |folder: &PathBuf| folder != project && folder.join("pyvenv.cfg").is_file();
    let in_project: Vec<PathBuf> = entries(project).chain(nested).filter(is_environment).collect();

    let packages = in_project
        .iter()
        .chain(&elsewhere)
        .flat_map(|environment| entries(&environment.join("lib")));
    let files = packages.flat_map(|version| entries(&version.join("site-packages")));
    let imported = files
        .flat_map(|file| folders_imported_by(&file))
        .filter(|folder| folder.starts_with(project));
    let mut search_path: Vec<OsString> =
        imported.map(|folder| plan.as_seen(&folder).into()).collect();
    if !search_path.is_empty() {
        let earlier = plan.policy.environment.iter().find(|(name, _)| name == "PYTHONPATH");
        search_path.splice(0..0, earlier.map(|(_, value)| value.clone()));
        plan.set_variable("PYTHONPATH", search_path.join(OsStr::new(":")));
    }
    plan.policy.readable.extend(in_project);
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// An editable install is either a list of folders, or a finder from setuptools that maps packages to their paths.
fn folders_imported_by(file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let text = || fs::read_to_string(file).unwrap_or_default();
    if name.ends_with(".pth") {
        text().lines().map(PathBuf::from).collect()
    } else if name.starts_with("__editable__") && name.ends_with("_finder.py") {
        let text = text();
        let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
        mapping
            .split('\'')
            .filter_map(|quoted| Some(Path::new(quoted).parent()?.to_owned()))
            .collect()
    } else {
        Vec::new()
    }
}
