package builds

import (
	"cmp"
	"regexp"

	"github.com/tfhatch/tfhatch/internal/shell"
)

// template is how Skaffold, Task, Azure Pipelines and CircleCI name a value.
var template = regexp.MustCompile(`\$?\{\{.*?\}\}|<< *[\w-]+\.[\w.-]+ *>>`)

func (r *reader) readSkaffold(text string, at place) {
	at.Dirs, at.labels = at.Dirs[:1], nil
	for _, document := range parseDocuments(text) {
		for _, profile := range append(document.get("profiles").items(), document) {
			for _, artifact := range profile.get("build", "artifacts").items() {
				here := at.labelled(profile.get("name").Value)
				here.Line = artifact.Line
				r.artifact(artifact, here)
			}
		}
	}
}

func (r *reader) artifact(artifact node, at place) {
	context, tags := cmp.Or(artifact.get("context").Value, "."), []string{artifact.get("image").Value}
	for _, builder := range []struct{ key, tool string }{{"buildpacks", "pack"}, {"ko", "ko"}, {"jib", "Jib"}} {
		if artifact.get(builder.key).Kind != 0 {
			r.addWithoutDockerfile(builder.tool, context, tags, at)
			return
		}
	}
	docker := artifact.get("docker")
	if docker.Kind == 0 {
		docker = artifact.get("kaniko")
	}
	build := request{
		dockerfile: context + "/" + cmp.Or(docker.get("dockerfile").Value, "Dockerfile"), context: context,
		target: docker.get("target").Value, tags: tags, pushes: true,
	}
	for variable, value := range docker.get("buildArgs").fields() {
		if value.Tag != "!!null" {
			variable += "=" + template.ReplaceAllStringFunc(value.Value, shell.Hole)
		}
		build.args = append(build.args, variable)
	}
	for _, secret := range docker.get("secrets").items() {
		build.secrets = append(build.secrets, "id="+secret.get("id").Value+",src="+secret.get("src").Value+",env="+secret.get("env").Value)
	}
	r.add(build, at)
}
