package builds

import "cmp"

func (r *reader) readSkaffold(text string, at place) {
	at.dirs, at.labels = at.dirs[:1], nil
	for _, document := range parseDocuments(text) {
		for _, profile := range append(document.get("profiles").items(), document) {
			for _, artifact := range profile.get("build", "artifacts").items() {
				docker, context := artifact.get("docker"), cmp.Or(artifact.get("context").Value, ".")
				build := request{
					dockerfile: context + "/" + cmp.Or(docker.get("dockerfile").Value, "Dockerfile"), context: context,
					target: docker.get("target").Value, tags: []string{artifact.get("image").Value},
				}
				for variable, value := range docker.get("buildArgs").fields() {
					build.args = append(build.args, variable+"="+value.Value)
				}
				here := at.labelled(profile.get("name").Value)
				here.line = artifact.Line
				r.add(build, here)
			}
		}
	}
}
