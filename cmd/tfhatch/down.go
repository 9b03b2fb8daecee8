package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfhatch/tfhatch/steps"
)

func newDownCommand(io streams) *cobra.Command {
	var opts steps.DownOptions
	frontend := frontend{io: io}
	command := &cobra.Command{
		Use:   "down [DIR]",
		Short: "Destroy what the project in DIR has deployed, but not its state bucket",
		Long: `Shows all that will go, and has you type the project's name. It then destroys what
depends on the service, the service, and the rest. It stops before destroying
anything if deletion protection or the like would block it half-way. Run it again
at any time to carry on.

Give it the root, workspace and variables that you gave tfhatch up.`,
		Example: `  tfhatch down
  tfhatch down --root infra/envs/dev
  tfhatch down --yes --allow-destroy --json  # from CI`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if opts.Dir, err = existingDir(command, args); err != nil {
				return err
			}
			return frontend.runToEnd(args, steps.Down(opts))
		},
	}

	flags := command.Flags()
	frontend.addViewFlags(flags)
	flags.Lookup("yes").Usage = "ask nothing, and approve repairs"
	flags.BoolVar(&frontend.consent.Destruction, "allow-destroy", false, "with --yes, approve destroying")
	flags.BoolVar(&opts.EmptyRepositories, "empty-repositories", false, "with both, also approve deleting the images that keep an ECR repository from going")
	addProjectFlags(flags, &opts.Options)
	// These are accepted, so that the command line of a deploy serves here too.
	for _, name := range []string{"dockerfile", "context", "build-target", "build-arg", "build-secret", "include-file", "include-arg"} {
		flags.Lookup(name).Hidden = true
	}
	ofUp := pflag.NewFlagSet("up", pflag.ContinueOnError)
	addUpFlags(ofUp, &opts.Options, &frontend)
	for _, name := range []string{"import", "rename", "not-created", "lock-timeout", "retry-for"} {
		flags.AddFlag(ofUp.Lookup(name))
	}
	return command
}
