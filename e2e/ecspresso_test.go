//go:build linux

package e2e

import (
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

// newEcspressoProject is the plain project, whose service is left to ecspresso.
func newEcspressoProject(t *testing.T) *awsProject {
	t.Helper()
	p := newAWSProject(t, "ecs")
	p.remove("infra/service.tf")
	p.install("bin/ecspresso")
	return p
}

func TestJsonnetIsReadThroughEcspresso(t *testing.T) {
	p := newEcspressoProject(t)
	// A targeted apply leaves out an output that depends on no resource.
	p.write("infra/outputs.tf", `output "service" { value = "app" }`)
	p.write("deploy/ecspresso.jsonnet", `{
  region: 'eu-west-1', cluster: std.asciiLower('MAIN'), service: std.join('', ['a', 'pp']),
  service_definition: 'service.jsonnet', task_definition: 'task.jsonnet',
  plugins: [{ name: 'tfstate', config: { path: '../infra/.terraform/terraform.tfstate' } }],
}`)
	p.write("deploy/service.jsonnet", `{
  launchType: 'FARGATE', desiredCount: 1,
  networkConfiguration: { awsvpcConfiguration: { subnets: [std.native('tfstate')('aws_subnet.app.id')], assignPublicIp: 'ENABLED' } },
}`)
	p.write("deploy/task.jsonnet", `local tfstate = std.native('tfstate');
{
  family: tfstate('output.service'), requiresCompatibilities: ['FARGATE'], networkMode: 'awsvpc', cpu: '256', memory: '512',
  containerDefinitions: [{
    name: name, image: std.join(':', [tfstate('aws_ecr_repository.app.repository_url'), 'v1']), essential: true,
    environment: [{ name: 'PORT', value: '8080' }], portMappings: [{ containerPort: 8080 }],
  } for name in ['app']],
}`)

	// ecspresso follows the record of a plain init, which a backend from flags must not take away.
	p.replace("infra/backend.tf", `key          = "app/terraform.tfstate"`, "")
	const key = "--backend-config=key=app/terraform.tfstate"

	p.up(0, key).wantSteps(runner.Done, "infrastructure", "render:deploy", "push:app", "ecspresso:deploy", "apply", "verify")
	p.wantServing()
	p.wantOrder("PutImage", "CreateService", "RegisterScalableTarget")

	t.Log("A teammate's run learns the service's name too, and so protects it.")
	p.remove("infra/.tfhatch")
	p.replace("infra/scaling.tf", "max_capacity       = 2", "max_capacity       = 3")
	p.unchanged(func() { p.up(2, key).wantFailure("approval-needed") })
}
