package discover

import (
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestDroppedArgs(t *testing.T) {
	for _, test := range []struct {
		env       string
		takesDown bool
		fix       string // "" for no stop
		warns     bool
	}{
		{env: "TF_CLI_ARGS_plan=-var-file=real.tfvars", fix: "unset TF_CLI_ARGS_plan\nThen give tfhatch the same: --var-file real.tfvars"},
		{env: `TF_CLI_ARGS=-no-color --var-file "my env.tfvars"`, fix: "--var-file 'my env.tfvars'"},
		{env: `TF_CLI_ARGS_apply=-var 'password=hunter2 -x'`, fix: "--var password=VALUE"},
		{env: `TF_CLI_ARGS_import="--var=password=hunter2"`, fix: "--var password=VALUE"},
		{env: "TF_CLI_ARGS_plan=-var hunter2", fix: "--var NAME=VALUE"},
		{
			env: "TF_CLI_ARGS_init=-backend-config=bucket=b -backend-config secret_key=hunter2 -backend-config=prod.hcl -upgrade", warns: true,
			fix: "--backend-config bucket=b --backend-config secret_key=VALUE --backend-config prod.hcl",
		},
		{env: "TF_CLI_ARGS_plan=-target=module.a -replace x.y -destroy", fix: "no flag for -target, -replace, -destroy."},
		{env: "TF_CLI_ARGS_apply=-refresh-only=true", fix: "no flag for -refresh-only."},
		{env: "TF_CLI_ARGS_init=-backend=false", fix: "no flag for -backend."},
		{env: `TF_CLI_ARGS_plan=-var 'password=hunter2`, fix: "unset TF_CLI_ARGS_plan"},
		{env: "TF_CLI_ARGS_destroy=-var-file=dev.tfvars", takesDown: true, fix: "--var-file dev.tfvars"},
		{env: "TF_CLI_ARGS_destroy=-var-file=dev.tfvars"},
		{env: "TF_CLI_ARGS_console=-var-file=dev.tfvars"},
		{env: "TF_CLI_ARGS_plan=-destroy=false -no-color -input=false -compact-warnings"},
		{env: "TF_CLI_ARGS_init=-backend=true"},
		{env: "TF_CLI_ARGS_apply=-parallelism 3 -lock-timeout=5m", warns: true},
		{env: "TF_CLI_ARGS="},
		{env: "MY_TF_CLI_ARGS=-var a=b"},
	} {
		stop, warning := JudgeDroppedArgs(terraform.DroppedArgs([]string{test.env}, test.takesDown))
		if (stop != nil) != (test.fix != "") || (warning != nil) != test.warns {
			t.Errorf("%s: stop %v, warning %v", test.env, stop, warning)
		} else if stop != nil && (!strings.Contains(stop.Fix, test.fix) || !stop.NeedsInput || strings.Contains(stop.Summary+stop.Fix, "hunter2")) {
			t.Errorf("%s: got %+v, want the fix to have %q", test.env, *stop, test.fix)
		}
	}
}
