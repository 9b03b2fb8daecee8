package amazon

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/options"
)

func envOf(entries ...string) func(string) string {
	return func(name string) string { value, _ := options.ValueFor(name, entries); return value }
}

func TestTheCLIActsAsTheBlockDoes(t *testing.T) {
	as := func(block project.AWSLogin, env ...string) cli { return cliFor(block, "", "eu-west-1", envOf(env...)) }
	none, prod := project.AWSLogin{}, as(project.AWSLogin{Profile: "prod"}, "AWS_ACCESS_KEY_ID=other")
	role := as(project.AWSLogin{Profile: "base", Roles: []project.AWSRole{{ARN: "arn:r"}}})
	const assume = "Assume the role arn:r first: tfhatch acted as that role, and the command alone does not."

	for _, test := range []struct {
		who                 cli
		command, want, note string // want is "" for a command that stays
	}{
		{prod, "aws ecs list-tasks --region eu-west-2", "aws ecs list-tasks --region eu-west-2 --profile prod", ""},
		{prod, "aws ecr get-login-password", "aws ecr get-login-password --region eu-west-1 --profile prod", ""},
		{prod, "aws sso login --profile base", "", ""},
		{
			as(project.AWSLogin{Profile: "my state", Region: "us-east-1"}),
			"aws s3 mb s3://tfstate --profile prod", "aws s3 mb s3://tfstate --region us-east-1 --profile 'my state'", "",
		},
		{as(none, "AWS_PROFILE=dev"), "aws s3 ls", "aws s3 ls --region eu-west-1 --profile dev", ""},
		{as(none, "AWS_PROFILE=dev", "AWS_ACCESS_KEY_ID=wins"), "aws s3 ls --profile dev", "aws s3 ls --region eu-west-1", ""},
		{as(project.AWSLogin{KeyFiles: []string{"/k"}}), "aws s3 ls", "AWS_SHARED_CREDENTIALS_FILE=/k aws s3 ls --region eu-west-1", ""},
		{role, "aws s3 ls --profile base", "aws s3 ls --region eu-west-1", assume},
		{role, "aws sts assume-role --role-arn arn:r --profile base", "", ""},
		{cliFor(none, "arn:r", "eu-west-1", envOf()), "aws ecs list-clusters", "aws ecs list-clusters --region eu-west-1", assume},
		{
			as(project.AWSLogin{AccessKey: "AKIA"}), "aws s3 ls", "aws s3 ls --region eu-west-1",
			"Export the access key that the Terraform files name first: tfhatch acted with that key, and the command alone does not.",
		},
	} {
		done := test.who.Complete(test.command, "")
		if got, want := strings.Join(append(done.Env, done.Command), " "), cmp.Or(test.want, test.command); got != want || done.Note != test.note {
			t.Errorf("got  %s (%s)\nwant %s (%s)", got, done.Note, want, test.note)
		} else if again := test.who.Complete(done.Command, ""); again.Command != done.Command {
			t.Errorf("a second pass gives %s", again.Command)
		}
	}
}

func TestAProgramWithoutOptionsGetsTheIdentityByVariables(t *testing.T) {
	for _, test := range []struct {
		block project.AWSLogin
		env   []string
		want  string
	}{
		{
			project.AWSLogin{Profile: "prod"}, []string{"AWS_ACCESS_KEY_ID=other", "AWS_SECRET_ACCESS_KEY=other"},
			"AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_PROFILE=prod AWS_REGION=eu-west-1",
		},
		{project.AWSLogin{AccessKey: "AKIA"}, []string{"AWS_REGION=eu-west-1"}, ""},
	} {
		getenv := envOf(test.env...)
		if got := strings.Join(cliFor(test.block, "", "eu-west-1", getenv).sdkEnv(getenv), " "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
